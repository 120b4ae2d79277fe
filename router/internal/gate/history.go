package gate

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/history"
	"codehands/router/internal/machine"
	"codehands/router/state"
)

const (
	historyFolder = "history"
	sweepAfter    = time.Minute
	sweepEvery    = 24 * time.Hour
)

type gateHistory struct {
	archivesMu sync.Mutex
	archives   map[archiveKey]*archive
	sweeper    *time.Timer
	readings   readings
}

// archiveKey goes by the real folder, so that every spelling of it shares one history.
type archiveKey struct{ machine, root string }

func (k archiveKey) folder() string { return history.FolderName(k.machine, k.root) }

// archive is an open history.
type archive struct {
	history *machine.Lazy[*history.History]
	// via is the latest way into the workspace, for work between calls.
	via atomic.Pointer[Workspace]

	mu     sync.Mutex
	closed bool
	close  func()
}

type callHistory struct {
	stepsMu sync.Mutex
	steps   map[*history.History]*history.Step
	newest  int
}

func (g *Gate) openHistory() {
	g.archives, g.readings.seed = map[archiveKey]*archive{}, maphash.MakeSeed()
	g.archivesMu.Lock()
	defer g.archivesMu.Unlock()
	g.sweeper = time.AfterFunc(sweepAfter, g.sweepHistory)
}

// sweepHistory deletes the histories that are unused and past their age.
func (g *Gate) sweepHistory() {
	dir := g.options.State.Path(historyFolder)
	bin := filepath.Join(dir, "expired")
	defer os.RemoveAll(bin) // after the unlock, as gigabytes take a while; tried again tomorrow
	g.archivesMu.Lock()
	defer g.archivesMu.Unlock()
	open := map[string]bool{}
	for key := range g.archives {
		open[key.folder()] = true
	}
	for _, folder := range history.Abandoned(dir, history.DefaultLimits().Age) {
		if !open[folder] && os.MkdirAll(bin, state.DirMode) == nil {
			_ = os.Rename(filepath.Join(dir, folder), filepath.Join(bin, folder)) // likewise
		}
	}
	if g.archives != nil {
		g.sweeper.Reset(sweepEvery)
	}
}

func (g *Gate) closeHistory() {
	g.archivesMu.Lock()
	defer g.archivesMu.Unlock()
	g.sweeper.Stop()
	for _, a := range g.archives {
		a.shut()
	}
	g.archives = nil
}

func (a *archive) shut() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed && a.close != nil {
		a.close()
	}
	a.closed = true
}

// warmHistory starts the first checkpoint, so that it is ready for the first command.
func (w *Workspace) warmHistory() {
	if !w.ReadOnly() {
		w.archive()
	}
}

// archive never waits for the store.
func (w *Workspace) archive() *archive {
	g, key := w.call.gate, archiveKey{w.settings.Machine, w.Root()}
	g.archivesMu.Lock()
	defer g.archivesMu.Unlock()
	a := g.archives[key]
	if a == nil {
		a = &archive{closed: g.archives == nil}
		a.history = machine.NewLazy(g.life, func(context.Context) (*history.History, error) { return a.open(g, key) }, nil)
		if !a.closed {
			g.archives[key] = a
		}
	}
	if last := a.via.Load(); last == nil || last.site != w.site {
		a.via.Store(w)
		context.AfterFunc(w.site.life, func() { g.releaseArchive(key, a) })
		go a.history.Get(g.life) //nolint:errcheck // the first change meets the same error
	}
	return a
}

// releaseArchive closes the history of a workspace that the owner has removed.
func (g *Gate) releaseArchive(key archiveKey, a *archive) {
	g.archivesMu.Lock()
	defer g.archivesMu.Unlock()
	if g.archives[key] == a && siteRemoved(a.via.Load().site) {
		a.shut()
		delete(g.archives, key)
	}
}

func (a *archive) open(g *Gate, key archiveKey) (*history.History, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil, errHistoryClosed()
	}
	tree, closeTree := a.tree(key)
	opened, err := history.Open(g.options.State.Path(historyFolder, key.folder()), tree, history.DefaultLimits())
	if err != nil {
		closeTree()
		return nil, err
	}
	a.close = func() {
		_ = opened.Close() // what was not written is worked out at the next start
		closeTree()
	}
	return opened, nil
}

func errHistoryClosed() error {
	return fault.New(history.CheckpointFailed, "the workspace is being closed, so nothing was done; check workspace_list and repeat the call")
}

func (w *Workspace) history(ctx context.Context) (*history.History, error) {
	return w.archive().history.Get(ctx)
}

// stepIn returns the call's step in a history.
func (c *Call) stepIn(h *history.History) *history.Step {
	c.stepsMu.Lock()
	defer c.stepsMu.Unlock()
	if c.steps == nil {
		c.steps = map[*history.History]*history.Step{}
	}
	if c.steps[h] == nil {
		c.steps[h] = history.NewStep(c.tool)
	}
	return c.steps[h]
}

// noteStep puts a step on the receipt. Of several, the last one stays.
func (c *Call) noteStep(number int) {
	c.stepsMu.Lock()
	defer c.stepsMu.Unlock()
	c.newest = cmp.Or(number, c.newest)
}

func (c *Call) step() int {
	c.stepsMu.Lock()
	defer c.stepsMu.Unlock()
	return c.newest
}

// checkpoint saves what is at paths before they change. done is called after, whatever happened.
func (w *Workspace) checkpoint(ctx context.Context, paths ...policy.Path) (done func(), err error) {
	h, err := w.history(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.Rel()
	}
	w.learnBeforeChange(paths)
	step := w.call.stepIn(h)
	edit, err := h.BeginEdit(ctx, step, summarise(strings.Join(names, ", ")), names)
	if err != nil {
		return nil, err
	}
	return func() {
		_ = edit.End() // the old contents are saved, and the step is recorded once that is possible
		w.call.noteStep(h.Number(step))
	}, nil
}

// summarise cuts a description down to one short line.
func summarise(text string) string {
	const maxRunes = 120
	short := fmt.Sprintf("%.*s", maxRunes, text)
	if len(short) < len(text) {
		short += "…"
	}
	return strings.Join(strings.Fields(short), " ")
}

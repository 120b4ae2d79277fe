// Package history keeps what each step changed in a workspace, so that it can
// be shown and undone.
//
// A file tool brackets its work with BeginEdit, which first saves the paths it
// names. A command can touch anything, so BeginCommand first brings a
// checkpoint of the whole tree up to date, and its changes are the difference
// afterwards. Either way the old bytes are in the store before the change
// starts, and a change is refused if they could not be put there.
package history

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"codehands/policy/fault"
)

// CheckpointFailed refuses a change that could not have been undone.
const CheckpointFailed fault.Code = "CHECKPOINT_FAILED"

// Limits bounds one workspace's history.
type Limits struct {
	Age   time.Duration
	Steps int
	// StepBytes bounds the contents that only steps refer to.
	StepBytes int64
	// FileBytes is the largest file that is covered for commands.
	FileBytes int64
	// TreeBytes and TreeEntries bound the checkpoint for commands.
	TreeBytes   int64
	TreeEntries int
	// EditBytes and EditEntries bound what one file tool's change saves.
	EditBytes   int64
	EditEntries int
}

// DefaultLimits returns the limits that docs/history.md states.
func DefaultLimits() Limits {
	return Limits{
		Age: 30 * 24 * time.Hour, Steps: 2000, StepBytes: 2 << 30,
		FileBytes: 16 << 20, TreeBytes: 4 << 30, TreeEntries: 2_000_000,
		EditBytes: 1 << 30, EditEntries: 200_000,
	}
}

const (
	journalName = "journal"
	// settleTimeout bounds the recording of changes that have already happened,
	// which goes on when their call is cancelled.
	settleTimeout = 5 * time.Minute
)

// History is the history of one workspace. It is safe for concurrent use.
type History struct {
	dir    string
	tree   Tree
	limits Limits
	blobs  *blobs
	seed   maphash.Seed

	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	// turn is held to scan, undo or compact. It guards the fields below it.
	turn    chan struct{}
	rules   ignoreRules
	rescan  bool
	skipped []string
	finder  *finder // nil unless the tree is a Remote

	// storage is shared by file edits and readers, which take no turn, and
	// held alone by undo and compaction.
	storage sync.RWMutex

	// mu is never held across I/O on the tree.
	mu         sync.Mutex
	log        *ledger
	lastEdit   uint64
	commands   []*Command
	jobs       []*Command
	starting   bool
	compacting bool
	retryAfter time.Time
}

// Open loads the history stored in dir, and starts its first checkpoint in the
// background.
func Open(dir string, tree Tree, limits Limits) (*History, error) {
	log, err := openLedger(filepath.Join(dir, journalName))
	if err != nil {
		return nil, refusal(err)
	}
	store, err := openBlobs(dir, min(64<<20, limits.StepBytes/8))
	if err != nil {
		return nil, refusal(errors.Join(err, log.file.Close()))
	}
	h := &History{dir: dir, tree: tree, limits: limits, blobs: store, seed: maphash.MakeSeed(), log: log, turn: make(chan struct{}, 1), rules: ignoreRules{}, rescan: true}
	if remote, ok := tree.(Remote); ok {
		h.finder = &finder{Remote: remote}
	}
	for id := range log.edits {
		h.lastEdit = max(h.lastEdit, id)
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.turn <- struct{}{}
	h.background.Go(func() {
		_ = h.catchUp(h.ctx) // the first command tries again and reports the failure
		large := len(h.log.folders) > foldersPerBatch
		h.endTurn()
		if large {
			debug.FreeOSMemory() // the router may now sit idle for hours
		}
	})
	return h, nil
}

// Close stops the work in the background and closes the store.
func (h *History) Close() error {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.background.Wait()
	h.turn <- struct{}{}
	defer h.endTurn()
	h.storage.Lock()
	defer h.storage.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	return errors.Join(h.log.flush(), h.log.file.Close(), h.blobs.close())
}

// NewStep returns the step that one call's edits and commands are part of.
func NewStep(tool string) *Step {
	return &Step{tool: tool, time: time.Now()}
}

// Number returns the number of a step, or 0 while it has changed nothing.
func (h *History) Number(step *Step) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return step.number
}

func (h *History) takeTurn(ctx context.Context) error {
	select {
	case h.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fault.New(CheckpointFailed, "the workspace's files are still being saved for undo, so nothing was done; repeat the call")
	}
}

func (h *History) endTurn() {
	<-h.turn
	h.compactIfDue()
}

// write adds records to the journal and sends them to the disk.
func (h *History) write(add func(*ledger)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	add(h.log)
	return h.log.flush()
}

// refusal explains why a change was not made.
func refusal(err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil {
		return err
	}
	return fault.New(CheckpointFailed, "nothing was changed, because a checkpoint for undo could not be saved: %v; "+
		"ask the owner to fix that (a full disk is the usual cause), then repeat the call", err)
}

// action is one edit or command, as a part of a step.
type action struct {
	step    *Step
	summary string
	named   bool
}

// maxSummary is the length at which a step's summary stops naming more actions.
const maxSummary = 200

// record adds changes to the action's step.
func (a *action) record(log *ledger, changes []change) {
	if step := a.step; !a.named || log.step(step.number) != step {
		switch {
		case step.summary == "" || step.summary == a.summary:
			step.summary = a.summary
		case len(step.summary) < maxSummary:
			step.summary += "; " + a.summary
			if len(step.summary) >= maxSummary {
				step.summary += "; …"
			}
		}
		a.named = true
		log.addStep(step)
	}
	log.addChanges(a.step, changes)
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }

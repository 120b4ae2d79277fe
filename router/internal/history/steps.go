package history

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"codehands/policy/fault"
)

// maxDiffBytes is the largest file whose contents Inspect passes on.
const maxDiffBytes = 2 << 20

// FileChange says how one path changed. A folder is named, with a final slash,
// only when nothing in it is.
type FileChange struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"added,modified,deleted"`
}

// Summary describes one step.
type Summary struct {
	Step        int          `json:"step"`
	Time        string       `json:"time"`
	Tool        string       `json:"tool" doc:"The tool that was called, or unattributed for changes that may be the owner's"`
	Summary     string       `json:"summary"`
	Files       []FileChange `json:"files"`
	FilesTotal  int          `json:"filesTotal,omitzero" doc:"Given when files is cut"`
	Undone      bool         `json:"undone,omitzero"`
	Overlapped  bool         `json:"overlapped,omitzero" doc:"Another command or job ran at the same time, and some changes may be its work"`
	Interrupted bool         `json:"interrupted,omitzero" doc:"CodeHands was stopped, and worked the step out from the files afterwards"`
}

// Cut returns at most limit items, and how many there were if that is more.
func Cut[T any](items []T, limit int) (kept []T, total int) {
	if len(items) <= limit {
		return items, 0
	}
	return slices.Clone(items[:limit]), len(items)
}

// Contents is one side of a changed path.
type Contents struct {
	Kind Kind
	Mode fs.FileMode
	// Bytes is a file's content or a link's target, unless Omitted.
	Bytes   []byte
	Omitted bool
}

// List describes the newest steps, newest first.
func (h *History) List(ctx context.Context, limit int, each func(Summary)) error {
	h.refresh(ctx)
	h.storage.RLock()
	defer h.storage.RUnlock()
	h.mu.Lock()
	steps, undone := slices.Clone(h.log.steps[max(0, len(h.log.steps)-limit):]), h.log.undone()
	h.mu.Unlock()
	for _, step := range slices.Backward(steps) {
		summary, _, err := h.summarise(step, undone)
		if err != nil {
			return err
		}
		each(summary)
	}
	return nil
}

// Inspect describes one step, and passes on both sides of each file that it
// changed until each returns false.
func (h *History) Inspect(ctx context.Context, number int, each func(file FileChange, before, after Contents) bool) (Summary, error) {
	h.refresh(ctx)
	h.storage.RLock()
	defer h.storage.RUnlock()
	h.mu.Lock()
	step, err := h.log.find(number)
	undone := h.log.undone()
	h.mu.Unlock()
	if err != nil {
		return Summary{}, err
	}
	summary, changes, err := h.summarise(step, undone)
	for i, c := range changes {
		if !each(summary.Files[i], h.contents(c.before), h.contents(c.after)) {
			break
		}
	}
	return summary, err
}

// refresh records what jobs have changed so far. If it cannot, what is already
// recorded is still worth showing.
func (h *History) refresh(ctx context.Context) {
	_ = h.whenUnsettled(ctx, func() error { return h.catchUp(ctx) })
}

func (h *History) summarise(step *Step, undone map[int]bool) (Summary, []change, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	changes, err := h.log.changes(step)
	changes = worthNaming(changes)
	return Summary{
		Step: step.number, Time: step.time.Format(time.RFC3339), Tool: step.tool, Summary: step.summary, Files: describe(changes),
		Undone: undone[step.number], Overlapped: step.overlapped, Interrupted: step.interrupted,
	}, changes, err
}

func (h *History) contents(v version) Contents {
	contents := Contents{Kind: v.kind, Mode: v.mode, Omitted: v.sum != digest{}}
	if v.size <= maxDiffBytes && h.blobs.holds(v) {
		contents.Bytes = make([]byte, v.size)
		_, err := io.ReadFull(h.blobs.open(v), contents.Bytes)
		contents.Omitted = err != nil
	}
	return contents
}

func (l *ledger) find(number int) (*Step, error) {
	if step := l.step(number); step != nil {
		return step, nil
	}
	if len(l.steps) == 0 {
		return nil, fault.New(fault.NotFound, "there is no step %d: this workspace's history is empty; check the workspace", number)
	}
	return nil, fault.New(fault.NotFound, "there is no step %d: this workspace's history has steps %d to %d; choose one of those",
		number, l.steps[0].number, l.lastStep)
}

// undone finds the steps that are taken back by an undo which itself stands.
func (l *ledger) undone() map[int]bool {
	undone := map[int]bool{}
	for _, step := range slices.Backward(l.steps) {
		if !undone[step.number] {
			for _, number := range step.undoes {
				undone[number] = true
			}
		}
	}
	return undone
}

// worthNaming gives the net change of each path, in order, without the folders
// that are implied by what is in them.
func worthNaming(changes []change) []change {
	net := make(map[string]change, len(changes))
	for _, c := range changes {
		if first, again := net[c.path]; again {
			c.before = first.before
		}
		net[c.path] = c
	}
	maps.DeleteFunc(net, func(_ string, c change) bool { return c.before.equal(c.after) })
	var named []change
	implied := map[string]bool{}
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(net))) {
		folder, _ := split(file)
		implied[folder] = true
		if c := net[file]; !implied[file] || hasContent(c.before.kind) || hasContent(c.after.kind) {
			named = append(named, c)
		}
	}
	slices.Reverse(named)
	return named
}

func describe(changes []change) []FileChange {
	files := make([]FileChange, len(changes))
	for i, c := range changes {
		files[i] = FileChange{Path: c.path, Change: "modified"}
		if c.before.kind == Absent {
			files[i].Change = "added"
		} else if c.after.kind == Absent {
			files[i].Change = "deleted"
		}
		if !hasContent(c.before.kind) && !hasContent(c.after.kind) {
			files[i].Path += "/"
		}
	}
	return files
}

func filesOf(changes []change) []FileChange { return describe(worthNaming(changes)) }

// String names the kind and mode, as in "a file with mode 644".
func (c Contents) String() string {
	if c.Kind == Link {
		return "a link"
	}
	return fmt.Sprintf("a %s with mode %o", c.Kind, toPOSIX(c.Mode))
}

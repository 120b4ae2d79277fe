package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// longestEdit is how long after its call began an edit may still be writing.
const longestEdit = time.Minute

// Edit is a change to known paths that is under way.
type Edit struct {
	action
	history *History
	id      uint64
	// paths are covered with all that is below them.
	paths []string
	// before is named by whole paths, in order. It can hold more than paths: missing parents, for one.
	before []entry
	// ending lets scans see the paths again. An abandoned edit was cut off by a
	// crash or a failure, and is settled at the next opportunity.
	ending, abandoned bool
}

// BeginEdit saves the paths and all below them, ignored or not. They must not
// be changed if that fails. Whatever happens to them until End is part of step.
func (h *History) BeginEdit(ctx context.Context, step *Step, summary string, paths []string) (*Edit, error) {
	err := h.whenUnsettled(ctx, func() error {
		if err := h.settleAbandoned(ctx); err != nil {
			return err
		}
		if !h.tracking() {
			return nil
		}
		s := h.scanForWhoeverRuns()
		if s.rescan {
			return h.catchUp(ctx)
		}
		return s.paths(ctx, paths)
	})
	if err != nil {
		return nil, refusal(err)
	}
	h.storage.RLock()
	defer h.storage.RUnlock()
	before, err := h.captureBefore(ctx, paths)
	if err != nil {
		return nil, refusal(err)
	}
	return h.intend(&Edit{step: step, summary: summary, paths: paths, before: before})
}

// intend writes down an edit, so that it can be undone even after a crash.
func (h *History) intend(edit *Edit) (*Edit, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.log.flush(); err != nil {
		return nil, refusal(err)
	}
	h.lastEdit++
	edit.history, edit.id = h, h.lastEdit
	h.log.addIntent(edit)
	if err := h.log.flush(); err != nil {
		h.log.addSettled(edit)
		return nil, refusal(err)
	}
	return edit, nil
}

// End records what changed. If it fails, the old contents are still safe and
// the step is recorded later.
func (e *Edit) End() error {
	h := e.history
	defer h.compactIfDue()
	ctx, cancel := context.WithTimeout(h.ctx, settleTimeout)
	defer cancel()
	h.storage.RLock()
	changes, err := e.difference(ctx)
	h.mu.Lock()
	idle := h.log.running == "" && !h.starting
	if idle {
		err = e.conclude(changes, err)
	}
	h.mu.Unlock()
	h.storage.RUnlock()
	if idle {
		return err
	}
	h.turn <- struct{}{}
	defer h.endTurn()
	return h.settle(ctx, e)
}

// settle ends an edit while holding the turn. The checkpoint takes in its work
// at once, or a running command would get the blame for it.
func (h *History) settle(ctx context.Context, e *Edit) error {
	changes, err := e.difference(ctx)
	if err == nil && h.tracking() {
		h.mu.Lock()
		e.ending = true
		h.mu.Unlock()
		err = h.newScan(nil).paths(ctx, slices.Concat(e.paths, e.others()))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return e.conclude(changes, err)
}

// conclude needs mu.
func (e *Edit) conclude(changes []change, failure error) error {
	if failure != nil {
		e.ending, e.abandoned = false, true
		return failure
	}
	log := e.history.log
	if len(changes) > 0 {
		e.record(log, changes)
	}
	log.addSettled(e)
	return log.flush()
}

// others returns the paths that are covered without what is below them.
func (e *Edit) others() []string {
	var others []string
	for _, was := range e.before {
		if !e.holds(was.name) {
			others = append(others, was.name)
		}
	}
	return others
}

func (e *Edit) holds(file string) bool {
	return slices.ContainsFunc(e.paths, func(held string) bool { return within(file, held) })
}

func (e *Edit) difference(ctx context.Context) ([]change, error) {
	after, err := e.history.captureAfter(ctx, e.paths, e.others())
	if err != nil {
		return nil, err
	}
	var changes []change
	for was, now := range (&visit{was: e.before, now: after, whole: true}).pairs {
		if !was.equal(now.version) {
			changes = append(changes, change{path: now.name, before: was.version, after: now.version})
		}
	}
	return changes, nil
}

func (h *History) tracking() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.running != "" || h.starting
}

func (h *History) abandonedEdits() []*Edit {
	h.mu.Lock()
	defer h.mu.Unlock()
	edits := slices.DeleteFunc(slices.Collect(maps.Values(h.log.edits)), func(e *Edit) bool { return !e.abandoned })
	slices.SortFunc(edits, func(a, b *Edit) int { return cmp.Compare(a.id, b.id) })
	return edits
}

// whenUnsettled does work with the turn, if there may be changes that belong to
// a step and are not yet recorded. Otherwise it waits for nothing.
func (h *History) whenUnsettled(ctx context.Context, work func() error) error {
	if !h.tracking() && len(h.abandonedEdits()) == 0 {
		return nil
	}
	if err := h.takeTurn(ctx); err != nil {
		return err
	}
	defer h.endTurn()
	return work()
}

// settleAbandoned needs the turn.
func (h *History) settleAbandoned(ctx context.Context) error {
	for _, edit := range h.abandonedEdits() {
		edit.history = h
		if edit.step.tool == UndoTool {
			if err := h.removeScratch(ctx, edit.others()); err != nil {
				return err
			}
		}
		if err := h.disownIfWrittenLater(ctx, edit); err != nil {
			return err
		}
		if err := h.settle(ctx, edit); err != nil {
			return err
		}
	}
	return nil
}

// disownIfWrittenLater makes an abandoned edit unattributed if one of its files
// was written after the edit must have stopped, presumably by the owner.
func (h *History) disownIfWrittenLater(ctx context.Context, edit *Edit) error {
	stoppedFor := time.Since(edit.step.time) - longestEdit
	if stoppedFor <= 0 {
		return nil
	}
	infos, err := h.walk(ctx, edit.paths, edit.others(), h.limits.TreeEntries)
	if slices.ContainsFunc(infos, func(info Info) bool { return hasContent(info.Kind) && info.Age < stoppedFor }) {
		h.mu.Lock()
		defer h.mu.Unlock()
		edit.action = action{step: NewStep(Unattributed), summary: "during or after a change to " + edit.summary}
		edit.step.interrupted = true
	}
	return err
}

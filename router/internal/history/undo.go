package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"codehands/policy/fault"
)

// UndoTool is the tool of a step that is an undo.
const UndoTool = "history_undo"

// Request says what to undo.
type Request struct {
	// Step is 0 for the newest that is not an undo, undone or unattributed.
	Step int
	// Through also undoes all later steps but the unattributed ones.
	Through bool
	DryRun  bool
	// Allow refuses the paths that may not be written.
	Allow func(path string) error
}

// Skipped is a path that an undo left alone.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Outcome is what an undo did, or would do.
type Outcome struct {
	// Step is the number of the undo itself, or 0 if it is not a step.
	Step         int          `json:"-"`
	Undone       []int        `json:"undoneSteps"`
	Restored     []FileChange `json:"restored" doc:"What the undo itself added, modified and deleted"`
	Conflicts    []Skipped    `json:"conflicts" doc:"Changed by someone since, and left alone"`
	NotCovered   []Skipped    `json:"notCovered,omitempty" doc:"Changed by the step, but beyond undo"`
	Unattributed []int        `json:"unattributedSteps,omitempty" doc:"Later steps that may be the owner's work, and still stand; the newest 20"`
	Note         string       `json:"note,omitzero"`
}

// Undo takes steps back. A path is restored only if it still is as the step
// left it, and the undo is a step that can itself be undone.
func (h *History) Undo(ctx context.Context, request Request) (Outcome, error) {
	if err := h.takeTurn(ctx); err != nil {
		return Outcome{}, err
	}
	defer h.endTurn()
	if h.tracking() || len(h.abandonedEdits()) > 0 {
		if err := h.catchUp(ctx); err != nil {
			return Outcome{}, refusal(err)
		}
	}
	h.storage.Lock()
	defer h.storage.Unlock()
	u := &undo{History: h, request: request, Conflicts: []Skipped{}}
	changes, err := u.choose()
	if err != nil {
		return Outcome{}, err
	}
	if err := u.plan(ctx, changes); err != nil {
		return Outcome{}, refusal(err)
	}
	if len(u.pending()) == 0 && len(u.Conflicts) > 0 {
		u.Note = fmt.Sprintf("Nothing can be restored. Undo any later step that changed these files first, or undo through step %d; an earlier step can be undone by its number.", u.Undone[0])
		u.Undone = []int{}
	} else if len(u.pending()) == 0 && u.repeated {
		// As a step, it would keep that one listed as undone after the first undo was taken back.
		u.Note = fmt.Sprintf("Step %d was already undone, so nothing changed. To bring it back, undo the step that undid it.", u.Undone[0])
	} else if !request.DryRun {
		err = u.carryOut(ctx)
	}
	if u.older != "" && u.Step != 0 {
		u.Note += fmt.Sprintf(" %s was older than the command. If it was moved from an ignored folder, undo step %d to get it back.", u.older, u.Step)
	}
	var made []change
	for _, r := range u.pending() {
		made = append(made, change{path: r.Path, before: r.current, after: r.target})
	}
	u.Restored = filesOf(made)
	for _, list := range [][]Skipped{u.Conflicts, u.NotCovered} {
		slices.SortFunc(list, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	}
	return u.Outcome, err
}

// undo is one undo in the making.
type undo struct {
	*History
	Outcome
	request Request
	summary string
	// older is a file to be removed or replaced whose content was older than its command.
	older string
	// repeated says that the one step asked for was undone before.
	repeated bool
	// failed says that a write went wrong, so the steps remain to be undone.
	failed   bool
	restores []*restore // by path
}

// choose finds the steps and returns their changes.
func (u *undo) choose() ([]change, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	first, err := u.firstStep()
	if err != nil {
		return nil, err
	}
	steps, undone := []*Step{first}, u.log.undone()
	for _, step := range u.log.steps {
		switch {
		case step.number <= first.number:
		case step.tool == Unattributed && !undone[step.number]:
			u.Unattributed = append(u.Unattributed, step.number)
		case u.request.Through:
			steps = append(steps, step)
		}
	}
	u.Unattributed = u.Unattributed[max(0, len(u.Unattributed)-20):]
	for _, step := range steps {
		u.Undone = append(u.Undone, step.number)
		if step.command {
			u.Note = "For commands, undo does not cover ignored folders, .git (so commits stay), files over " +
				mebibytes(u.limits.FileBytes) + " or anything outside the workspace."
		}
	}
	u.summary, u.repeated = fmt.Sprintf("undo step %d", first.number), len(steps) == 1 && undone[first.number]
	if len(steps) > 1 {
		u.summary = fmt.Sprintf("undo steps %d to %d", first.number, steps[len(steps)-1].number)
	}
	return u.log.changes(steps...)
}

func (u *undo) firstStep() (*Step, error) {
	if u.request.Step != 0 {
		return u.log.find(u.request.Step)
	}
	undone := u.log.undone()
	for _, step := range slices.Backward(u.log.steps) {
		if step.tool != UndoTool && step.tool != Unattributed && !undone[step.number] {
			return step, nil
		}
	}
	if len(u.log.steps) == 0 {
		return nil, fault.New(fault.NotFound, "there is nothing to undo: this workspace's history is empty; check the workspace")
	}
	return nil, fault.New(fault.NotFound, "there is nothing left to undo; an undo or an unattributed step is undone only by its number, which the history lists")
}

// carryOut makes the planned writes as an edit of their own.
func (u *undo) carryOut(ctx context.Context) error {
	if err := u.saveOverwritten(ctx); err != nil {
		u.restores = nil
		return refusal(err)
	}
	edit := &Edit{step: NewStep(UndoTool), summary: u.summary, before: u.overwritten()}
	if _, err := u.intend(edit); err != nil {
		u.restores = nil
		return err
	}
	// Stopping half way would help nobody, so a cancelled call does not.
	ctx, cancel := context.WithTimeout(u.ctx, settleTimeout)
	defer cancel()
	failure := u.apply(ctx)
	if failure == nil && !u.failed {
		edit.before = u.overwritten()
	}
	if err := u.settle(ctx, edit); failure != nil || err != nil {
		u.restores = nil
		return fault.New(fault.Failed, "the undo may be incomplete: %v; nothing is lost, so repeat it", cmp.Or(failure, err))
	}
	if u.failed {
		u.Step, u.Undone = u.Number(edit.step), []int{}
		return nil
	}
	return u.write(func(log *ledger) {
		edit.step.summary, edit.step.undoes = u.summary, u.Undone
		log.addStep(edit.step)
		u.Step = edit.step.number
	})
}

func (u *undo) overwritten() []entry {
	var entries []entry
	for _, r := range u.pending() {
		entries = append(entries, entry{name: r.Path, version: r.current})
	}
	return entries
}

// saveOverwritten stores the files about to be replaced that the store lacks.
func (u *undo) saveOverwritten(ctx context.Context) error {
	unsaved := u.where(func(r *restore) bool { return hasContent(r.Kind) && !u.blobs.intact(r.current) })
	infos := make([]Info, len(unsaved))
	for i, r := range unsaved {
		infos[i] = r.Info
	}
	entries, err := u.read(ctx, infos, u.blobs.put)
	if err != nil {
		return err
	}
	for i, r := range unsaved {
		switch saved := entries[i].version; {
		case !saved.restorable():
			u.leave(r, &u.NotCovered, "it cannot be saved first, being unreadable or too large")
		case !saved.equal(r.current) && !r.current.unknown():
			u.leave(r, &u.Conflicts, changedSince)
		default:
			r.current = saved
		}
	}
	return nil
}

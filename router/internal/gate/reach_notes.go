package gate

import (
	"codehands/policy/fault"
	"codehands/router/internal/notes"
)

func (w *Workspace) notebook() notes.Book {
	return w.call.gate.notes.Book(w.settings.Machine, w.Root())
}

// Notes returns the workspace's notes in brief, the latest first.
func (w *Workspace) Notes(withClosed bool) ([]notes.Note, error) {
	all, err := w.notebook().List()
	briefs := []notes.Note{}
	for _, note := range all {
		if withClosed || !note.Closed {
			briefs = append(briefs, note.Brief())
		}
	}
	return briefs, err
}

// ReadNote returns a whole note.
func (w *Workspace) ReadNote(name string) (_ notes.Note, err error) {
	defer w.record("read note", name, &err)
	return w.notebook().Read(name)
}

// SaveNote writes or closes a note. A secret in it is stored as its placeholder.
func (w *Workspace) SaveNote(change notes.Note) (_ notes.Note, err error) {
	defer w.record("save note", change.Name, &err)
	if w.ReadOnly() {
		return notes.Note{}, errReadOnlyWorkspace()
	}
	mask := w.Masker().MaskString
	change.Goal, change.Progress = mask(change.Goal), mask(change.Progress)
	for i, step := range change.Plan {
		change.Plan[i].Step = mask(step.Step)
	}
	return w.notebook().Save(change)
}

func errReadOnlyWorkspace() error {
	return fault.New(fault.ReadOnly, "this workspace or connection is read-only; only the owner can change that")
}

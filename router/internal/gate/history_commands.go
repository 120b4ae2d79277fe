package gate

import (
	"context"

	"codehands/router/internal/history"
)

// maxChangedFiles is how many files a command's result names.
const maxChangedFiles = 50

// ChangedFiles is the part of a command's result that says what it changed.
type ChangedFiles struct {
	Files []history.FileChange `json:"changedFiles,omitempty" doc:"What changed in the workspace while it ran, outside ignored folders"`
	Total int                  `json:"changedFilesTotal,omitzero" doc:"Given when changedFiles is cut; history_list with step has the rest"`
	Note  string               `json:"changedFilesNote,omitzero"`
}

// trackedCommand is a command whose changes become part of its call's step.
type trackedCommand struct {
	call    *Call
	history *history.History
	command *history.Command
}

// trackCommand brings the checkpoint up to date before a command starts or gets
// input. If that fails, the command must be refused.
func (w *Workspace) trackCommand(ctx context.Context, summary string) (*trackedCommand, error) {
	h, err := w.history(ctx)
	if err != nil {
		return nil, err
	}
	command, err := h.BeginCommand(ctx, w.call.stepIn(h), summarise(w.Masker().MaskArguments(summary)))
	if err != nil {
		return nil, err
	}
	return &trackedCommand{w.call, h, command}, nil
}

// background is called before finish if the command lives on. What changes from
// then until release becomes unattributed steps.
func (t *trackedCommand) background() (release func()) { return t.command.Detach() }

// finish is called when the call stops waiting for the command.
func (t *trackedCommand) finish() ChangedFiles {
	report, err := t.command.End()
	t.call.noteStep(t.history.Number(t.call.stepIn(t.history)))
	var changed ChangedFiles
	changed.Files, changed.Total = history.Cut(report.Files, maxChangedFiles)
	switch {
	case err != nil:
		changed.Note = "Not all changes could be recorded (" + err.Error() + "); the old contents are saved, and the rest will appear as an unattributed step."
	case report.Overlapped && len(changed.Files) > 0:
		changed.Note = "Another command or job ran at the same time, so some of these may be its work."
	}
	return changed
}

package tools

import (
	"context"

	"codehands/policy/fault"
	"codehands/router/internal/notes"
	"codehands/router/internal/toolkit"
)

type notesInput struct {
	Action   string       `json:"action" enum:"list,read,write,close"`
	Name     string       `json:"name,omitzero"`
	Goal     string       `json:"goal,omitzero"`
	Plan     []notes.Step `json:"plan,omitzero"`
	Progress string       `json:"progress,omitzero"`
	Revision int          `json:"revision,omitzero" doc:"As last read"`
}

type notesOutput struct {
	Notes []notes.Note `json:"notes,omitzero" doc:"For list: without plan and progress, the latest first"`
	notes.Note
}

func taskNotes() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "notes",
		Title:       "Task notes",
		Description: "Keeps a task record that another chat can resume. A write replaces the fields given.",
	}, func(ctx context.Context, call *toolkit.Call, in notesInput) (out notesOutput, err error) {
		workspace, err := call.Workspace(ctx, "")
		switch {
		case err != nil:
		case in.Action == "list":
			out.Notes, err = workspace.Notes(true)
		case in.Name == "":
			err = fault.New(fault.InvalidArgument, "%s needs the note's name; action \"list\" shows the notes", in.Action)
		case in.Action == "read":
			out.Note, err = workspace.ReadNote(in.Name)
		default:
			change := notes.Note{Name: in.Name, Revision: in.Revision, Closed: in.Action == "close", Goal: in.Goal, Plan: in.Plan, Progress: in.Progress}
			out.Note, err = workspace.SaveNote(change)
			out.Goal, out.Plan, out.Progress = "", nil, "" // the writer knows them
		}
		return out, err
	})
}

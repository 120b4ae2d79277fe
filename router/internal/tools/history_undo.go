package tools

import (
	"context"
	"strconv"
	"strings"

	"codehands/policy/fault"
	"codehands/router/internal/history"
	"codehands/router/internal/toolkit"
)

// maxUndoItems is how many entries each list of an undo's result holds.
const maxUndoItems = 100

type historyUndoInput struct {
	Step    int         `json:"step,omitzero" doc:"Default: the newest"`
	Through throughStep `json:"through,omitzero" doc:"This step and all after it"`
	DryRun  bool        `json:"dryRun,omitzero"`
}

// throughStep is a step's number. Models also send true beside step, so that is understood.
type throughStep int

const throughGivenStep throughStep = 1<<31 - 1

func (t *throughStep) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "true":
		*t = throughGivenStep
	case "false":
		*t = 0
	default:
		number, err := strconv.Atoi(string(text))
		*t = throughStep(number)
		return err
	}
	return nil
}

type historyUndoOutput struct {
	history.Outcome
	DryRun          bool `json:"dryRun,omitzero"`
	RestoredTotal   int  `json:"restoredTotal,omitzero" doc:"Each total is given when its list is cut"`
	ConflictsTotal  int  `json:"conflictsTotal,omitzero"`
	NotCoveredTotal int  `json:"notCoveredTotal,omitzero"`
}

func historyUndo() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        history.UndoTool,
		Title:       "Undo steps",
		Description: "Undoes a step's file changes, a command's too. Files changed since are left alone. Can itself be undone.",
		Effect:      toolkit.Changes,
	}, undoSteps)
}

func undoSteps(ctx context.Context, call *toolkit.Call, in historyUndoInput) (out historyUndoOutput, err error) {
	request := history.Request{Step: in.Step, Through: in.Through != 0, DryRun: in.DryRun}
	if request.Through && in.Through != throughGivenStep {
		if request.Step = int(in.Through); in.Step != 0 && in.Step != request.Step {
			return out, fault.New(fault.InvalidArgument, "step undoes one step, and through undoes a step and all after it; give one of them")
		}
	}
	workspace, err := call.Workspace(ctx, "")
	if err != nil {
		return out, err
	}
	if out.Outcome, err = workspace.Undo(ctx, request); err != nil {
		return historyUndoOutput{}, err
	}
	out.DryRun = in.DryRun
	out.Restored, out.RestoredTotal = history.Cut(out.Restored, maxUndoItems)
	out.Conflicts, out.ConflictsTotal = history.Cut(out.Conflicts, maxUndoItems)
	out.NotCovered, out.NotCoveredTotal = history.Cut(out.NotCovered, maxUndoItems)
	return out, nil
}

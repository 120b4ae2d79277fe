package router

import (
	"context"
	"net/http"

	"codehands/router/control"
	"codehands/router/internal/gate"
	"codehands/router/internal/history"
)

const (
	filesPerStep  = 20
	diffPageBytes = 2 << 20
)

// mountHistory serves `codehands history` and `codehands undo`.
func (c *Core) mountHistory(mux *http.ServeMux) {
	control.History.Handle(mux, func(ctx context.Context, query control.HistoryQuery) (page control.HistoryPage, err error) {
		err = c.gate.AsOwner(ctx, "history_list", query.Name, query.Cwd, func(w *gate.Workspace) (err error) {
			page.Workspace = w.Settings().Location()
			if query.Step == 0 {
				page.Steps, err = w.Steps(ctx, query.Limit, filesPerStep)
				return err
			}
			diff, err := w.StepDiff(ctx, query.Step, query.Offset, diffPageBytes)
			page.Steps, page.Diff, page.Next = []history.Summary{diff.Step}, diff.Diff, diff.Next
			return err
		})
		return page, err
	})
	control.Undo.Handle(mux, func(ctx context.Context, request control.UndoRequest) (result control.UndoResult, err error) {
		err = c.gate.AsOwner(ctx, history.UndoTool, request.Name, request.Cwd, func(w *gate.Workspace) (err error) {
			result.Outcome, err = w.Undo(ctx, history.Request{Step: request.Step, Through: request.Through, DryRun: request.DryRun})
			result.Workspace, result.Step = w.Settings().Location(), result.Outcome.Step
			return err
		})
		return result, err
	})
}

package tools

import (
	"context"
	"fmt"

	"codehands/policy/fault"
	"codehands/router/internal/toolkit"
)

type workspaceSetInput struct {
	Workspace string `json:"workspace" doc:"Name or path"`
}

type workspaceSetOutput struct {
	ActiveWorkspace string       `json:"activeWorkspace"`
	Set             bool         `json:"set"`
	Hint            string       `json:"hint,omitzero"`
	Overview        *overview    `json:"overview,omitzero" doc:"As from repo_query"`
	OverviewError   *fault.Error `json:"overviewError,omitzero" doc:"Why there is none; the workspace is set all the same"`
}

func workspaceSet() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "workspace_set",
		Title:       "Open a workspace",
		Description: "Chooses the workspace for later calls and returns its overview: branch, status, log, layout, instructions.",
		Effect:      toolkit.Reads, // it changes only where this caller's own calls go
		Unbatchable: true,
	}, func(ctx context.Context, call *toolkit.Call, in workspaceSetInput) (workspaceSetOutput, error) {
		workspace, mustName, err := call.SetActive(ctx, in.Workspace)
		if err != nil {
			return workspaceSetOutput{}, err
		}
		out := workspaceSetOutput{ActiveWorkspace: workspace.Settings().Location(), Set: true}
		if mustName {
			out.Hint = fmt.Sprintf("Other chats may share this connection, so pass workspace:%q in every call from now on.", workspace.Settings().Name)
		}
		out.Overview, err = overviewOf(ctx, call, workspace)
		out.OverviewError = fault.From(err)
		return out, nil
	})
}

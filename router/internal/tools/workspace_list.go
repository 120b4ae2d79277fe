package tools

import (
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type workspaceListInput struct {
	Offset int `json:"offset,omitzero"`
}

type workspaceListOutput struct {
	Workspaces      []string       `json:"workspaces"`
	ActiveWorkspace string         `json:"activeWorkspace,omitzero" doc:"Absent if a call has to name its workspace"`
	Details         []gate.Details `json:"details"`
	NextOffset      int            `json:"nextOffset,omitzero"`
	Hint            string         `json:"hint,omitzero"`
}

func workspaceList() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "workspace_list",
		Title:       "List workspaces",
		Description: "Lists the project folders that the owner approved.",
		Effect:      toolkit.Reads,
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in workspaceListInput) (workspaceListOutput, error) {
		out := workspaceListOutput{ActiveWorkspace: call.Active()}
		out.Details, out.NextOffset = window.List(call.Workspaces(ctx), in.Offset, call.Claim, weighWorkspace)
		for i := range out.Details {
			out.Workspaces = append(out.Workspaces, call.Config().Workspaces[in.Offset+i].Location())
		}
		if len(call.Config().Workspaces) == 0 {
			out.Hint = "No folder is approved yet. The owner can run `codehands add DIR`."
		}
		return out, nil
	})
}

func weighWorkspace(details gate.Details) int {
	const fixedFields = 120
	return 2*len(details.Path) + len(details.Name) + len(details.Problem) + fixedFields
}

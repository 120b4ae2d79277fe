package tools

import (
	"context"

	"codehands/router/internal/toolkit"
)

type removeInput struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitzero"`
	Force     bool   `json:"force,omitzero" doc:"Ignore if missing"`
}

type removeOutput struct {
	Path    string `json:"path"`
	Removed bool   `json:"removed" doc:"False if it was missing and force was set"`
}

func fsRemove() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_remove",
		Title:       "Remove paths",
		Description: "Removes files, folders or links, never a link's target.",
		Effect:      toolkit.Changes,
		Idempotent:  true,
	}, func(ctx context.Context, call *toolkit.Call, in removeInput) (removeOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return removeOutput{}, err
		}
		path, removed, err := workspace.Remove(ctx, in.Path, in.Recursive, in.Force)
		return removeOutput{Path: path.String(), Removed: removed}, err
	})
}

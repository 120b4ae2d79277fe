package tools

import (
	"context"

	"codehands/router/internal/toolkit"
)

type createDirectoryInput struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive" default:"true"`
}

type createDirectoryOutput struct {
	Path    string `json:"path"`
	Created bool   `json:"created" doc:"False if it was already there"`
}

func fsCreateDirectory() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_createDirectory",
		Title:       "Create folders",
		Description: "Creates folders.",
		Effect:      toolkit.Adds,
		Idempotent:  true,
	}, func(ctx context.Context, call *toolkit.Call, in createDirectoryInput) (createDirectoryOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return createDirectoryOutput{}, err
		}
		path, created, err := workspace.MakeDirectory(ctx, in.Path, in.Recursive)
		return createDirectoryOutput{Path: path.String(), Created: created}, err
	})
}

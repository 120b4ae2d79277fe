package tools

import (
	"context"

	"codehands/router/internal/toolkit"
)

// endpoints are the two ends of a copy or a move.
type endpoints struct {
	SourcePath      string `json:"sourcePath"`
	DestinationPath string `json:"destinationPath"`
}

type copyInput struct {
	moveInput
	Recursive bool `json:"recursive,omitzero"`
}

type copyOutput struct {
	endpoints
	Copied bool `json:"copied"`
}

func fsCopy() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_copy",
		Title:       "Copy paths",
		Description: "Copies files or folders, between workspaces and machines too.",
		Effect:      toolkit.Changes,
	}, func(ctx context.Context, call *toolkit.Call, in copyInput) (copyOutput, error) {
		workspace, to, err := in.open(ctx, call)
		if err != nil {
			return copyOutput{}, err
		}
		source, destination, err := workspace.Copy(ctx, in.SourcePath, to, in.Recursive)
		return copyOutput{endpoints{source.String(), destination.String()}, err == nil}, err
	})
}

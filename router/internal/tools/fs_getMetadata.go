package tools

import (
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
)

type getMetadataInput struct {
	Path string `json:"path"`
}

type getMetadataOutput struct {
	Path string `json:"path" doc:"Of the target, if the path given is a link"`
	gate.Metadata
}

func fsGetMetadata() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_getMetadata",
		Title:       "Describe paths",
		Description: "Gives the kind, size and times of paths.",
		Effect:      toolkit.Reads,
	}, func(ctx context.Context, call *toolkit.Call, in getMetadataInput) (getMetadataOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return getMetadataOutput{}, err
		}
		path, metadata, err := workspace.Stat(ctx, in.Path)
		if err != nil { // what is known of a refused path is not for the caller
			return getMetadataOutput{Path: path.String()}, err
		}
		return getMetadataOutput{Path: path.String(), Metadata: metadata}, nil
	})
}

package tools

import (
	"context"
	"path"

	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
)

type moveInput struct {
	endpoints
	DestinationWorkspace string `json:"destinationWorkspace,omitzero"`
	Overwrite            bool   `json:"overwrite,omitzero"`
}

type moveOutput struct {
	endpoints
	Moved bool `json:"moved"`
}

func fsMove() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_move",
		Title:       "Move paths",
		Description: "Moves or renames files or folders.",
		Effect:      toolkit.Changes,
	}, func(ctx context.Context, call *toolkit.Call, in moveInput) (moveOutput, error) {
		workspace, to, err := in.open(ctx, call)
		if err != nil {
			return moveOutput{}, err
		}
		source, destination, err := workspace.Move(ctx, in.SourcePath, to)
		return moveOutput{endpoints{source.String(), destination.String()}, err == nil}, err
	})
}

// open returns the source's workspace and the destination. A relative
// destination is in the source's workspace unless another one is named.
func (in moveInput) open(ctx context.Context, call *toolkit.Call) (*gate.Workspace, gate.Destination, error) {
	// The source may be read-only, since a copy changes nothing there.
	source, err := call.Call.Workspace(ctx, call.NamedWorkspace(), in.SourcePath)
	to := gate.Destination{Workspace: source, Path: in.DestinationPath, Overwrite: in.Overwrite}
	if err != nil {
		return nil, to, err
	}
	if namesAFolder(source, in.DestinationPath) {
		// As with cp and mv, a file goes into "folder/". The gate reports a faulty source.
		if _, metadata, _ := source.Stat(ctx, in.SourcePath); metadata.IsFile {
			to.Path += path.Base(source.System().Clean(in.SourcePath))
		}
	}
	if in.DestinationWorkspace != "" || leavesByFullPath(ctx, source, in.DestinationPath) {
		to.Workspace, err = call.Call.Workspace(ctx, in.DestinationWorkspace, in.DestinationPath)
	}
	return source, to, err
}

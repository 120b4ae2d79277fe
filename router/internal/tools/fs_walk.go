package tools

import (
	"context"
	"fmt"

	"codehands/router/internal/gate"
	"codehands/router/internal/repo"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const walkEntryWeight = len(`{"path":"","kind":"file"},`)

type walkInput struct {
	Path                    string `json:"path" default:"."`
	MaxDepth                int    `json:"maxDepth,omitzero"`
	FollowDirectorySymlinks bool   `json:"followDirectorySymlinks,omitzero"`
	IncludeIgnored          bool   `json:"includeIgnored,omitzero"`
	Offset                  int    `json:"offset,omitzero"`
}

type walkOutput struct {
	Path string `json:"path"`
	Data struct {
		Entries   []gate.WalkEntry `json:"entries"`
		Truncated bool             `json:"truncated"`
	} `json:"data" doc:"Level by level, by name within a folder. A link that leads nowhere, or to a folder and was not followed, has the kind symlink"`
	NextOffset int      `json:"nextOffset,omitzero"`
	Notes      []string `json:"notes,omitempty" doc:"What was left out"`
}

func fsWalk() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_walk",
		Title:       "Walk folders",
		Description: "Lists folders recursively, without ignored paths. maxDepth 1 is one level.",
		Effect:      toolkit.Reads,
	}, walk)
}

func walk(ctx context.Context, call *toolkit.Call, in walkInput) (out walkOutput, err error) {
	workspace, err := call.Workspace(ctx, in.Path)
	if err != nil {
		return out, err
	}
	dir, _, err := workspace.Stat(ctx, in.Path)
	if out.Path = dir.String(); err != nil {
		return out, err
	}
	options := gate.WalkOptions{MaxDepth: in.MaxDepth, FollowLinks: in.FollowDirectorySymlinks, Enough: in.Offset + toolkit.Window/walkEntryWeight}
	if !in.IncludeIgnored {
		ignored, err := repo.Ignored(ctx, workspace, dir, in.MaxDepth)
		if err != nil {
			return out, err
		}
		if options.Skip = ignored.Has; ignored.Note() != "" {
			out.Notes = append(out.Notes, ignored.Note())
		}
	}
	walked, err := workspace.Walk(ctx, dir, options)
	if err != nil {
		return out, err
	}
	out.Data.Entries, out.NextOffset = window.List(walked.Entries, in.Offset, call.Claim, func(entry gate.WalkEntry) int {
		return window.Weight(entry.Path) + len(entry.Kind) - len("file") + walkEntryWeight
	})
	out.Data.Truncated = out.NextOffset > 0 || walked.Incomplete
	if walked.Incomplete && out.NextOffset == 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("A walk ends after about %d entries; walk the inner folders one by one.", gate.MaxWalkEntries))
	}
	if n := len(walked.Unreadable); n > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("%d folders could not be listed, such as %s.", n, walked.Unreadable[0]))
	}
	return out, nil
}

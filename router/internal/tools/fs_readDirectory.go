package tools

import (
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type readDirectoryInput struct {
	Path    string `json:"path" default:"."`
	Offset  int    `json:"offset,omitzero"`
	Details bool   `json:"details,omitzero" doc:"Sizes and times"`
}

type readDirectoryOutput struct {
	Path       string           `json:"path"`
	Entries    []directoryEntry `json:"entries"`
	Total      int              `json:"total"`
	NextOffset int              `json:"nextOffset,omitzero"`
}

type directoryEntry struct {
	gate.Entry
	Size         *int64 `json:"size,omitzero"`
	ModifiedAtMs int64  `json:"modifiedAtMs,omitzero"`
}

func fsReadDirectory() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_readDirectory",
		Title:       "List folders",
		Description: "Lists folders, sorted by name.",
		Effect:      toolkit.Reads,
	}, readDirectory)
}

func readDirectory(ctx context.Context, call *toolkit.Call, in readDirectoryInput) (out readDirectoryOutput, err error) {
	workspace, err := call.Workspace(ctx, in.Path)
	if err != nil {
		return out, err
	}
	path, entries, err := workspace.List(ctx, in.Path)
	if out.Path = path.String(); err != nil {
		return out, err
	}
	out.Total = len(entries)
	entries, out.NextOffset = window.List(entries, in.Offset, call.Claim, in.weigh)
	out.Entries = make([]directoryEntry, len(entries))
	for i, entry := range entries {
		out.Entries[i].Entry = entry
	}
	if !in.Details {
		return out, nil
	}
	details, err := workspace.StatEntries(ctx, path, entries)
	for i, each := range details {
		if out.Entries[i].ModifiedAtMs = each.ModifiedAtMs; each.IsFile {
			out.Entries[i].Size = &each.Size
		}
	}
	return out, err
}

func (in readDirectoryInput) weigh(entry gate.Entry) int {
	weight := window.Weight(entry.Name) + len(`{"fileName":"","isDirectory":false,"isFile":true},`)
	if in.Details {
		weight += len(`,"size":1000000,"modifiedAtMs":1000000000000`)
	}
	return weight
}

package repo

import (
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/window"
)

// Entry is a path in a tree.
type Entry struct {
	Path string `json:"path"`
	Type string `json:"type" enum:"file,directory,symlink"`
}

// Tree lists a folder level by level, so that the first page shows its shape.
func (q Query) Tree(ctx context.Context, maxDepth int) (entries []Entry, page Page, err error) {
	if err := q.requireFolder(); err != nil {
		return nil, page, err
	}
	var skipped Skipped
	if !q.IncludeIgnored {
		if skipped, err = Ignored(ctx, q.Workspace, q.Path, maxDepth); err != nil {
			return nil, page, err
		}
	}
	walked, err := q.Workspace.Walk(ctx, q.Path, gate.WalkOptions{MaxDepth: maxDepth, Skip: skipped.Has})
	if err != nil {
		return nil, page, err
	}
	for _, found := range q.part(walked.Entries) {
		entries = append(entries, Entry{found.Path, found.Kind})
	}
	page.Total = len(walked.Entries)
	entries, page.NextOffset = q.fit(entries, page.Total, func(e Entry) int { return window.Weight(e.Path) + len(`{"path":"","type":"directory"},`) })
	if note := skipped.Note(); note != "" {
		page.Notes = append(page.Notes, note)
	}
	if walked.Incomplete {
		page.note("total is a lower bound: the listing stops after about %d entries. List the inner folders one by one.", gate.MaxWalkEntries)
	}
	if len(walked.Unreadable) > 0 {
		page.note("%d folders could not be listed, such as %s.", len(walked.Unreadable), walked.Unreadable[0])
	}
	return entries, page, nil
}

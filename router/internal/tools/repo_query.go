package tools

import (
	"cmp"
	"context"

	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/repo"
	"codehands/router/internal/toolkit"
)

const overviewStatusLimit = 50

type repoQueryInput struct {
	Mode           string `json:"mode" enum:"overview,tree,search,changes,scan"`
	Path           string `json:"path" default:"."`
	MaxResults     int    `json:"maxResults" default:"50" min:"1"`
	Offset         int    `json:"offset,omitzero" max:"10000000"`
	IncludeIgnored bool   `json:"includeIgnored,omitzero"`
	MaxDepth       int    `json:"maxDepth" default:"6" min:"1"`
	repo.Search
	repo.DiffRequest
}

type repoQueryOutput struct {
	Mode         string `json:"mode"`
	Path         string `json:"path,omitzero"`
	RelativePath string `json:"relativePath,omitzero"`
	repo.Overview
	Entries           []repo.Entry `json:"entries,omitzero" doc:"tree: level by level"`
	Matches           []repo.Match `json:"matches,omitzero" doc:"search: by path, then line"`
	IncludesUntracked bool         `json:"includesUntracked,omitzero"`
	repo.Changes
	Findings []repo.Finding `json:"findings,omitzero" doc:"scan"`
	listEnding
}

// listEnding says how much of its list a result holds.
type listEnding struct {
	Total      *int     `json:"total,omitzero" doc:"For output count, the matching lines in all files"`
	Truncated  *bool    `json:"truncated,omitzero"`
	NextOffset int      `json:"nextOffset,omitzero"`
	Hints      []string `json:"hints,omitempty" doc:"What was left out, and how to reach it"`
}

func repoQuery() *toolkit.Tool {
	cache := new(repo.Cache)
	return toolkit.One(toolkit.Spec{
		Name:        "repo_query",
		Title:       "Explore a project",
		Description: "Overview, file tree, search (contextLines shows the code around), git changes, or a scan for secrets. Skips ignored files.",
		Effect:      toolkit.Reads,
	}, func(ctx context.Context, call *toolkit.Call, in repoQueryInput) (repoQueryOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return repoQueryOutput{}, err
		}
		query, badPath := repo.NewQuery(ctx, workspace, in.Path, call.Claim)
		query.Offset, query.Limit, query.IncludeIgnored = in.Offset, min(in.MaxResults, repo.MaxPage), in.IncludeIgnored
		query.Cache = cache
		out := repoQueryOutput{Path: query.Path.String(), RelativePath: query.Path.Rel()}
		var page repo.Page
		switch {
		case in.Mode == "changes" && (badPath == nil || fault.Is(badPath, fault.NotFound)): // it may have been deleted
			if out.Changes, out.Status, page, err = query.Changes(ctx, in.DiffRequest); page.Total == 0 {
				err = cmp.Or(badPath, err)
			}
		case badPath != nil:
			err = badPath
		case in.Mode == "overview":
			out.Overview, page, err = query.Overview(ctx)
		case in.Mode == "tree":
			out.Entries, page, err = query.Tree(ctx, in.MaxDepth)
		case in.Mode == "search":
			out.Matches, page, err = query.Search(ctx, in.Search)
			out.IncludesUntracked = true
		case in.Mode == "scan":
			out.Findings, page, err = query.Scan(ctx, call.Config().EncryptedFileMarkers)
		}
		if workspace.Record(in.Mode, in.subject(), err); err != nil {
			return repoQueryOutput{Path: out.Path, RelativePath: out.RelativePath}, err
		}
		out.listEnding = listEnding{&page.Total, new(page.NextOffset > 0), page.NextOffset, page.Notes}
		return out, nil
	})
}

func (in repoQueryInput) subject() string {
	if in.Mode == "search" {
		return in.Query + " in " + in.Path
	}
	return in.Path
}

// overview is a workspace's overview as workspace_set returns it.
type overview struct {
	repo.Overview
	Hints []string `json:"hints,omitempty"`
}

func overviewOf(ctx context.Context, call *toolkit.Call, workspace *gate.Workspace) (*overview, error) {
	query, err := repo.NewQuery(ctx, workspace, ".", call.Claim)
	if err != nil {
		return nil, err
	}
	query.Limit = overviewStatusLimit
	described, page, err := query.Overview(ctx)
	if err != nil {
		return nil, err
	}
	if page.NextOffset > 0 {
		page.Notes = append(page.Notes, "status is cut; repo_query with mode changes pages through it.")
	}
	return &overview{described, page.Notes}, nil
}

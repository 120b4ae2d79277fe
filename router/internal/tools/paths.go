package tools

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/repo"
	"codehands/router/internal/toolkit"
)

// withNamesakes adds to a missing file's error where files of that name are,
// since a model often knows a file's name but not its folder.
func withNamesakes(ctx context.Context, workspace *gate.Workspace, missing string, notFound error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	query, err := repo.NewQuery(ctx, workspace, ".", func(want int) int { return want })
	if err != nil {
		return notFound
	}
	query.Limit = 3
	search := repo.Search{Query: "(^|/)" + regexp.QuoteMeta(path.Base(missing)) + "$", SearchIn: "path", PatternType: "regex"}
	matches, page, err := query.Search(ctx, search)
	if err != nil || len(matches) == 0 {
		return notFound
	}
	var paths []string
	for _, match := range matches {
		paths = append(paths, match.Path)
	}
	if more := page.Total - len(matches); more > 0 {
		paths = append(paths, fmt.Sprintf("%d more", more))
	}
	return fmt.Errorf("%w (files of that name: %s)", notFound, strings.Join(paths, ", "))
}

// absolute names a path in the result of a failed item. One that policy refuses stays as it was given.
func absolute(ctx context.Context, workspace *gate.Workspace, path string) string {
	resolved, _ := workspace.Resolve(ctx, path)
	return resolved.String()
}

// namesAFolder reports whether a path ends in a separator, which the gate drops.
func namesAFolder(workspace *gate.Workspace, path string) bool {
	return strings.HasSuffix(path, "/") || workspace.System() == policy.Windows && strings.HasSuffix(path, `\`)
}

// fileWorkspace chooses the workspace for a path that must name a file.
func fileWorkspace(ctx context.Context, call *toolkit.Call, path string) (*gate.Workspace, error) {
	workspace, err := call.Workspace(ctx, path)
	if err == nil && namesAFolder(workspace, path) {
		return nil, fault.New(fault.NotAFile, "%s names a folder; add a file's name", path)
	}
	return workspace, err
}

// isFullPath reports whether a path is absolute or starts at the home.
func isFullPath(workspace *gate.Workspace, path string) bool {
	return workspace.System().IsAbs(path) || workspace.System().ExpandHome(path, "") != path
}

func leavesByFullPath(ctx context.Context, workspace *gate.Workspace, path string) bool {
	if !isFullPath(workspace, path) {
		return false
	}
	_, err := workspace.Resolve(ctx, path)
	return fault.Is(err, policy.OutsideWorkspace)
}

package repo

import (
	"bytes"
	"context"
	"path"
	"slices"

	"codehands/router/internal/gate"
)

// reachingIn returns the query with IncludeIgnored set if its folder is itself ignored.
func (q Query) reachingIn(ctx context.Context) (Query, error) {
	if q.IncludeIgnored || q.Path.Rel() == "." {
		return q, nil
	}
	if q.IncludeIgnored = !q.Metadata.IsDirectory || inDependencyFolder(q.Path.Rel()); q.IncludeIgnored {
		return q, nil
	}
	r, err := newRipgrep(ctx, q)
	if err != nil {
		return q, err
	}
	q.IncludeIgnored, err = r.ignoresOwnFolder(ctx)
	return q, err
}

// ignoresOwnFolder reports whether a rule names the query's folder or one above it,
// or hides what is in it: by a wildcard, or all but the likes of .gitkeep.
func (r *ripgrep) ignoresOwnFolder(ctx context.Context) (bool, error) {
	rel := r.Path.Rel()
	way, err := r.wayUp(ctx) // rg judges only the names that it comes across
	if err != nil {
		return false, err
	}
	named, children := false, map[string]bool{}
	err = r.visitIgnored(ctx, 1, way, func(ignored string, logLine []byte) {
		if path.Dir(ignored) == rel {
			children[path.Base(ignored)] = true
			named = named || bytes.Contains(logLine, []byte(`/*", is_`)) || bytes.Contains(logLine, []byte(`/**", is_`))
		}
		named = named || slices.Contains(way, ignored)
	})
	if err != nil || named || len(children) == 0 {
		return named, err
	}
	_, entries, err := r.Workspace.List(ctx, r.Path.String())
	return !slices.ContainsFunc(entries, func(e gate.Entry) bool { return !children[e.Name] && (e.IsDirectory || e.Name[0] != '.') }), err
}

// wayUp returns the query's folder and those above it, up to the root of its repository or workspace.
func (r *ripgrep) wayUp(ctx context.Context) ([]string, error) {
	var way []string
	var dotGits []gate.Entry
	for folder := r.Path.Rel(); folder != "."; folder = path.Dir(folder) {
		way, dotGits = append(way, folder), append(dotGits, gate.Entry{Name: folder + "/.git"})
	}
	found, err := r.Workspace.StatEntries(ctx, r.root, dotGits)
	if top := slices.IndexFunc(found, func(m gate.Metadata) bool { return m.IsDirectory || m.IsFile }); top >= 0 {
		return way[:top+1], err
	}
	return append(way, "."), err
}

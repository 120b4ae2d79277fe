package repo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"codehands/policy"
	"codehands/router/internal/gate"
)

const (
	maxSkipped      = 200_000
	maxSkippedNamed = 5
)

// Skipped is what a folder's ignore files leave out, with dependency folders and .git.
type Skipped struct {
	paths map[string]bool
}

func (s Skipped) add(rel string) {
	if path.Base(rel) != ".git" && len(s.paths) < maxSkipped {
		s.paths[rel] = true
	}
}

// Has reports whether a workspace-relative path is left out. What is inside one is not listed again.
func (s Skipped) Has(rel string) bool { return s.paths[rel] || path.Base(rel) == ".git" }

// Note tells a model what was left out, or is empty.
func (s Skipped) Note() string {
	if len(s.paths) == 0 {
		return ""
	}
	names := slices.SortedFunc(maps.Keys(s.paths), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), rank(a)-rank(b), strings.Compare(a, b))
	})
	list := strings.Join(names[:min(len(names), maxSkippedNamed)], ", ")
	if len(names) > maxSkippedNamed {
		list += fmt.Sprintf(" and %d more", len(names)-maxSkippedNamed)
	}
	return "Skipped as ignored: " + list + ". Pass one as path, or includeIgnored:true."
}

// rank puts dependency folders first among the names in a note.
func rank(rel string) int {
	if inDependencyFolder(rel) {
		return 0
	}
	return 1
}

func inDependencyFolder(rel string) bool {
	return slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool { return slices.Contains(dependencyFolders(), name) })
}

// Ignored returns what is left out under dir, down to maxDepth levels or, for
// 0, all of them. A folder that is itself ignored was asked for by name, so nothing in it is.
func Ignored(ctx context.Context, workspace *gate.Workspace, dir policy.Path, maxDepth int) (Skipped, error) {
	q, err := Query{Workspace: workspace.Unrecorded(), Path: dir, Metadata: gate.Metadata{IsDirectory: true}}.reachingIn(ctx)
	if err != nil || q.IncludeIgnored {
		return Skipped{}, err
	}
	r, err := newRipgrep(ctx, q)
	if err != nil {
		return Skipped{}, err
	}
	return r.skipped(ctx, maxDepth)
}

func (r *ripgrep) skipped(ctx context.Context, maxDepth int) (Skipped, error) {
	skipped := Skipped{map[string]bool{}}
	err := r.visitIgnored(ctx, maxDepth, nil, func(rel string, _ []byte) {
		if !r.Workspace.Hides(rel) {
			skipped.add(rel)
		}
	})
	return skipped, err
}

// visitIgnored reads rg's debug log, the only place where it says what it ignores and by which rule.
func (r *ripgrep) visitIgnored(ctx context.Context, maxDepth int, folders []string, visit func(rel string, logLine []byte)) error {
	flags := []string{"--files", "--debug"}
	if maxDepth > 0 {
		flags = append(flags, "--max-depth="+strconv.Itoa(maxDepth))
	}
	everyName := ripgrep{Query: r.Query, root: r.root, selection: r.selection}
	inspection := everyName.inspection(flags, folders...)
	inspection.Stderr = each('\n', func(line []byte) {
		if rel, ok := ignoredPath(line); ok {
			visit(rel, line)
		}
	})
	_, err := r.Workspace.Inspect(ctx, inspection, io.Discard)
	return err
}

func ignoredPath(logLine []byte) (string, bool) {
	_, rest, _ := bytes.Cut(logLine, []byte(": ignoring ."))
	name, _, ok := bytes.Cut(rest, []byte(": Ignore(IgnoreMatch("))
	if !ok || len(name) < 2 {
		return "", false
	}
	if bytes.Contains(logLine, []byte(`\walk.rs:`)) { // rg runs on Windows
		name = bytes.ReplaceAll(name, []byte(`\`), []byte("/"))
	}
	return string(name[1:]), true
}

// skipKey changes with the workspace's names, its ignore files and git's list of
// exclusions, and every five minutes for the ignore files that lie outside it.
type skipKey struct {
	place
	revision   uint64
	exclusions gate.Metadata
	period     int64
}

// startSkipNote finds the note while a search runs, and returns a function that waits
// for it. That walks the whole folder again, so the last note is reused while it must hold.
func (r *ripgrep) startSkipNote(ctx context.Context) (wait func() string) {
	const period = 300
	if r.IncludeIgnored {
		return func() string { return "" }
	}
	var note string
	var finding sync.WaitGroup
	finding.Go(func() {
		revision, watched := r.Workspace.Revision()
		key := skipKey{r.place(), revision, r.exclusions, time.Now().Unix() / period}
		if cached, known := r.Cache.skipNotes.get(key); known && watched {
			note = cached
		} else if skipped, err := r.skipped(ctx, 0); err == nil { // else the search fails in the same way
			if note = skipped.Note(); watched {
				r.Cache.skipNotes.put(key, note)
			}
		}
	})
	return func() string {
		finding.Wait()
		return note
	}
}

package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"codehands/patchhelper"
	"codehands/router/internal/window"
)

const (
	maxUntrackedBytes = 4 << 20
	filesAtOnce       = 8
)

// Change is how a file differs from the last commit.
type Change struct {
	Path    string `json:"path"`
	Added   *int   `json:"added,omitzero" doc:"Lines; absent for an untracked file that is over 4 MB or not a regular one"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`
	Staged  bool   `json:"staged"`
	From    string `json:"from,omitzero" doc:"A renamed file's old path"`
}

// DiffRequest asks for a part of the diff.
type DiffRequest struct {
	IncludeDiff  bool `json:"includeDiff,omitzero"`
	MaxDiffChars int  `json:"maxDiffChars" default:"12000" min:"1"`
	DiffOffset   int  `json:"diffOffset,omitzero" max:"33554432"`
}

// Changes is how a folder differs from the last commit, staged or not.
type Changes struct {
	Changes        []Change `json:"changes,omitzero"`
	Diff           *string  `json:"diff,omitzero"`
	DiffTruncated  *bool    `json:"diffTruncated,omitzero"`
	NextDiffOffset int      `json:"nextDiffOffset,omitzero"`
}

// Changes returns a page of the changed files, untracked ones included, and a part of the diff of all of them.
func (q Query) Changes(ctx context.Context, request DiffRequest) (result Changes, files []FileStatus, page Page, err error) {
	request.MaxDiffChars = min(request.MaxDiffChars, maxPageWeight)
	g, err := newGit(ctx, q)
	if err != nil {
		return result, nil, page, err
	}
	s, err := g.status(ctx)
	if errors.Is(err, errNoRepository) {
		hidden, err := q.Workspace.HiddenRepository(ctx)
		page.note("%s", cmp.Or(hidden.Advice, "This is not a git repository; history_list shows what was changed through these tools."))
		return Changes{Changes: []Change{}}, []FileStatus{}, page, err
	} else if err != nil {
		return result, nil, page, err
	}
	base, err := g.base(ctx, s)
	if err != nil {
		return result, nil, page, err
	}
	var diff []byte
	if request.IncludeDiff {
		if diff, err = g.diff(ctx, base, s.files, request, &page); err != nil {
			return result, nil, page, err
		}
	}
	weigh := func(file FileStatus) int { return 2 * file.weight() } // it is listed in status and in changes
	files = q.part(s.files)
	want := weighAll(files, weigh)
	room := budget{q.Claim(want + min(2*request.MaxDiffChars, window.Weight(diff[min(request.DiffOffset, len(diff)):])))}
	if q.Claim = room.take(1); len(diff) > 0 && room.left < want+min(len(diff), request.MaxDiffChars) {
		q.Claim = room.take(2)
	}
	files, page.NextOffset = q.fit(files, len(s.files), weigh)
	page.Total = s.changed
	s.addNotes(&page)
	if result.Changes, err = g.measure(ctx, base, files); err == nil && request.IncludeDiff {
		err = result.cutDiff(diff, request, room.take(1))
	}
	return result, files, page, err
}

func (c *Changes) cutDiff(diff []byte, request DiffRequest, claim window.Claim) error {
	text, err := window.Open(bytes.NewReader(diff), int64(len(diff)), "")
	if err != nil {
		return err
	}
	page, err := text.Bytes(int64(min(request.DiffOffset, len(diff))), len(diff), window.View{MaxChars: request.MaxDiffChars, Claim: claim})
	if end := strings.LastIndexByte(page.Content, '\n'); end >= 0 && !page.EOF {
		page.Content, page.NextOffset = page.Content[:end+1], page.Start+int64(end+1)
	}
	c.Diff, c.DiffTruncated, c.NextDiffOffset = &page.Content, new(!page.EOF), int(page.NextOffset)
	return err
}

// base returns what to compare with: the last commit or, before the first, the empty tree.
func (g *git) base(ctx context.Context, s status) (string, error) {
	if s.head != "" {
		return s.head, nil
	}
	var hash strings.Builder
	err := g.run(ctx, &hash, "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(hash.String()), err
}

// compare runs plumbing, which neither refreshes the index nor heeds the config's diff settings.
func (g *git) compare(ctx context.Context, stdout io.Writer, base string, flags ...string) error {
	return g.run(ctx, stdout, slices.Concat(
		[]string{"diff-index", "--relative", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"},
		flags, []string{base, "--", g.pathspec})...)
}

// measure counts the lines that each file adds and deletes.
func (g *git) measure(ctx context.Context, base string, files []FileStatus) ([]Change, error) {
	changes := make([]Change, len(files))
	tracked := map[string]*Change{}
	var group errgroup.Group
	group.SetLimit(filesAtOnce)
	for i, file := range files {
		changes[i] = Change{Path: file.Path, Staged: file.Staged, From: file.from}
		if !file.Untracked {
			changes[i].Added, tracked[file.Path] = new(0), &changes[i]
			continue
		}
		group.Go(func() error {
			if raw, ok := g.readUntracked(ctx, file.Path); ok {
				text, isText := patchhelper.Text(raw)
				changes[i].Added, changes[i].Binary = new(window.CountLines(text)), !isText
			}
			return ctx.Err()
		})
	}
	if len(tracked) > 0 {
		group.Go(func() error { return g.compare(ctx, g.numbers(tracked), base, "--numstat", "-z") })
	}
	return changes, group.Wait()
}

// numbers reads records of "added TAB deleted TAB path". A rename has no path there, and two records follow it.
func (g *git) numbers(changes map[string]*Change) io.Writer {
	var fields []string
	return each(0, func(record []byte) {
		if fields == nil {
			fields = strings.SplitN(string(record), "\t", 3)
		} else {
			fields = append(fields, string(record))
		}
		if len(fields) >= 3 && fields[2] == "" && len(fields) < 5 {
			return
		}
		if change := changes[g.join(fields[len(fields)-1])]; change != nil && len(fields) >= 3 {
			*change.Added, _ = strconv.Atoi(fields[0]) // a binary file has "-" for both
			change.Deleted, _ = strconv.Atoi(fields[1])
			change.Binary = fields[0] == "-"
		}
		fields = nil
	})
}

// readUntracked reads a new file. Git would store a link as a link, so its target is left alone.
func (g *git) readUntracked(ctx context.Context, rel string) ([]byte, bool) {
	if g.isLink(ctx, rel) {
		return nil, false
	}
	return g.read(ctx, rel, maxUntrackedBytes)
}

// isLink is true of a link that leads out of the workspace too, which Resolve refuses.
func (g *git) isLink(ctx context.Context, rel string) bool {
	target, err := g.Workspace.Resolve(ctx, g.absolute(rel))
	return err != nil || target.Rel() != strings.TrimSuffix(rel, "/")
}

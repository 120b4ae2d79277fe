package repo

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
)

const (
	recentCommits   = 8
	maxSubjectBytes = 160
)

// Commit is a line of the log.
type Commit struct {
	Hash    string `json:"hash"`
	Date    string `json:"date"`
	Subject string `json:"subject"`
}

// indexKey changes whenever git writes the index or deepens a shallow clone, which it does by replacing a file.
type indexKey struct {
	place
	index, shallow gate.Metadata
}

// indexed is what an overview says that status does not. Its commits are not masked.
type indexed struct {
	key     indexKey
	files   int
	commits []Commit
}

func (g *git) readIndex(ctx context.Context) (indexed, error) {
	files, err := g.Workspace.StatEntries(ctx, g.dir, []gate.Entry{{Name: ".git/index"}, {Name: ".git/shallow"}})
	if err != nil {
		return indexed{}, err
	}
	found := indexed{key: indexKey{g.place(), files[0], files[1]}}
	if cached, known := g.Cache.indexes.get(found.key); known && found.key.index.IsFile {
		return cached, nil
	}
	if found.files, err = g.countIndexed(ctx); err == nil {
		found.commits = g.log(ctx)
	}
	return found, err
}

// countIndexed counts the files at the index's stage 0, which is all but those with conflicts.
func (g *git) countIndexed(ctx context.Context) (count int, err error) {
	err = g.run(ctx, each('\n', func(stage []byte) {
		if string(stage) == "0" {
			count++
		}
	}), "ls-files", "--format=%(stage)")
	if !fault.Is(err, GitFailed) {
		return count, err
	}
	// Before 2.38 git cannot leave out the names, which are most of the cost.
	err = g.run(ctx, each(0, func(entry []byte) {
		if head, _, _ := bytes.Cut(entry, []byte("\t")); bytes.HasSuffix(head, []byte(" 0")) {
			count++
		}
	}), "ls-files", "--stage", "--abbrev=4", "-z")
	return count, err
}

// log returns the newest commits. A repository that has none yet makes git fail.
func (g *git) log(ctx context.Context) (commits []Commit) {
	_ = g.run(ctx, each(0, func(record []byte) {
		if fields := strings.SplitN(string(record), " ", 3); len(fields) == 3 {
			commits = append(commits, Commit{fields[0], fields[1], fields[2]})
		}
	}), "--no-replace-objects", "log", "-z", "--max-count="+strconv.Itoa(recentCommits), "--no-mailmap", "--date=short", "--format=%h %ad %s")
	return commits
}

func (g *git) masked(commits []Commit) (shown []Commit) {
	for _, commit := range commits {
		commit.Subject = patchhelper.Clip(g.masker().MaskString(commit.Subject), 0, maxSubjectBytes)
		shown = append(shown, commit)
	}
	return shown
}

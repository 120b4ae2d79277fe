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

// indexKey changes whenever git writes the index, which it does by replacing the file.
type indexKey struct {
	place
	file gate.Metadata
}

func (g *git) indexedFiles(ctx context.Context) (int, error) {
	index, err := g.Workspace.StatEntries(ctx, g.dir, []gate.Entry{{Name: ".git/index"}})
	if err != nil {
		return 0, err
	}
	key := indexKey{g.place(), index[0]}
	if count, known := g.Cache.counts.get(key); known {
		return count, nil
	}
	count, err := g.countIndexed(ctx)
	if err == nil && key.file.IsFile {
		g.Cache.counts.put(key, count)
	}
	return count, err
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
	}), "log", "-z", "--max-count="+strconv.Itoa(recentCommits), "--no-mailmap", "--date=short", "--format=%h %ad %s")
	masker := g.Workspace.Masker()
	for i, commit := range commits {
		commits[i].Subject = patchhelper.Clip(masker.MaskString(commit.Subject), 0, maxSubjectBytes)
	}
	return commits
}

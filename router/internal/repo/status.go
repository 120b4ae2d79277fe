package repo

import (
	"context"
	"strings"

	"codehands/router/internal/window"
)

// maxStatusEntries is how many changed files are kept for paging. More are only counted.
const maxStatusEntries = 100_000

// FileStatus is a line of git status.
type FileStatus struct {
	Path      string `json:"path"`
	Code      string `json:"code" doc:"Git's two letters, such as \" M\" or \"??\""`
	Staged    bool   `json:"staged"`
	Worktree  bool   `json:"worktree"`
	Untracked bool   `json:"untracked"`

	from string // a renamed file's old path
}

func (s FileStatus) weight() int {
	return window.Weight(s.Path) + len(`{"path":"","code":"??","staged":false,"worktree":false,"untracked":false},`)
}

// status is what git status says: tracked files first, each kind by path.
type status struct {
	branch   string
	head     string // empty before the first commit
	files    []FileStatus
	changed  int
	unlisted int // files on disk less those at the index's stage 0
}

func (g *git) status(ctx context.Context) (status, error) {
	var s status
	// Asking a submodule whether it is dirty would run git with that submodule's config.
	err := g.run(ctx, each('\n', func(line []byte) { s.read(string(line), g) }),
		"status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=all", "--ignore-submodules=dirty", "--", g.pathspec)
	if s.branch == "(detached)" {
		s.branch = "(detached at " + s.head[:min(len(s.head), 7)] + ")"
	}
	return s, err
}

func (s *status) read(line string, g *git) {
	if head, ok := strings.CutPrefix(line, "# branch.oid "); ok && head != "(initial)" {
		s.head = head
	} else if branch, ok := strings.CutPrefix(line, "# branch.head "); ok {
		s.branch = branch
	}
	file, ok := parseStatus(line)
	if !ok {
		return
	}
	if file.Path = g.rel(file.Path); g.Workspace.Hides(file.Path) {
		return
	}
	if file.from != "" {
		file.from = g.rel(file.from)
	}
	switch {
	case file.Untracked, line[0] == 'u' && file.Code != "DD":
		s.unlisted++
	case line[0] != 'u' && file.Code[1] == 'D':
		s.unlisted--
	}
	if s.changed++; len(s.files) < maxStatusEntries {
		s.files = append(s.files, file)
	}
}

// parseStatus reads a file's line of porcelain version 2. Its paths stay as git printed them.
func parseStatus(line string) (FileStatus, bool) {
	var fieldCount int
	switch kind, rest, _ := strings.Cut(line, " "); kind {
	case "?":
		return FileStatus{Path: rest, Code: "??", Untracked: true}, true
	case "1":
		fieldCount = 9
	case "2":
		fieldCount = 10
	case "u":
		fieldCount = 11
	default:
		return FileStatus{}, false
	}
	fields := strings.SplitN(line, " ", fieldCount)
	if len(fields) < fieldCount || len(fields[1]) != 2 {
		return FileStatus{}, false
	}
	code := strings.ReplaceAll(fields[1], ".", " ")
	path, from, _ := strings.Cut(fields[fieldCount-1], "\t")
	staged := code[0] != ' ' && fields[0] != "u" // a conflict is still to be resolved and added
	return FileStatus{Path: path, Code: code, Staged: staged, Worktree: code[1] != ' ', from: from}, true
}

func (s status) addNotes(page *Page) {
	if s.changed > len(s.files) {
		page.note("Only the first %d changed files can be listed; pass a narrower path.", len(s.files))
	}
}

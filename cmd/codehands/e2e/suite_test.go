package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// suiteBed is a workspace's files and a client that works there.
type suiteBed struct {
	*testing.T
	*harness.Site
	*harness.Client
}

// runToolSuite checks what must hold however a client connects and wherever
// the workspace lives. connect returns the site that holds the files, and a
// client whose active workspace is that site's.
func runToolSuite(t *testing.T, connect func(*testing.T) (*harness.Site, *harness.Client)) {
	for name, check := range map[string]func(suiteBed){
		"write and read":     suiteWriteAndRead,
		"split characters":   suiteSplitCharacters,
		"text keeps style":   suiteTextKeepsItsStyle,
		"large file":         suiteLargeFile,
		"folders":            suiteFolders,
		"walk":               suiteWalk,
		"copy move remove":   suiteCopyMoveRemove,
		"links":              suiteLinks,
		"bad paths":          suiteBadPaths,
		"edit test and undo": suiteEditRunAndUndo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, client := connect(t)
			check(suiteBed{t, site, client})
		})
	}
}

func TestToolSuiteOverHTTP(t *testing.T) {
	runToolSuite(t, func(t *testing.T) (*harness.Site, *harness.Client) {
		site := harness.New(t)
		site.Start()
		return site, site.HTTP()
	})
}

func TestToolSuiteOverStdio(t *testing.T) {
	runToolSuite(t, func(t *testing.T) (*harness.Site, *harness.Client) {
		site := harness.New(t)
		return site, site.Stdio()
	})
}

// suiteStart serves a new site, after prepare has set it up.
func suiteStart(t *testing.T, prepare func(*harness.Site)) suiteBed {
	t.Parallel()
	site := harness.New(t)
	prepare(site)
	site.Start()
	return suiteBed{t, site, site.HTTP()}
}

// has requires the values at dotted paths of a result.
func (b suiteBed) has(result harness.Result, want harness.Args) {
	b.Helper()
	for path, value := range want {
		if got := result.Get(path); fmt.Sprint(got) != fmt.Sprint(value) {
			b.Errorf("%s is %.300q, want %.300q in %.1000s", path, fmt.Sprint(got), fmt.Sprint(value), result.Text)
		}
	}
}

// gives calls a tool with one item, which must succeed and have these fields.
func (b suiteBed) gives(tool string, args, want harness.Args) harness.Result {
	b.Helper()
	result := b.Must(tool, args)
	for name, value := range want {
		b.has(result, harness.Args{"results.0." + name: value})
	}
	return result
}

// refuses requires an error with the code, whose message mentions each of the words.
func (b suiteBed) refuses(tool string, args harness.Args, code string, words ...string) {
	b.Helper()
	result := b.Call(tool, args)
	if !result.IsError || result.Code() != code || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(result.Text, word) }) {
		b.Errorf("%s %.200v: want %s with %q, got %.1000s", tool, args, code, words, result.Text)
	}
}

func (b suiteBed) holds(name, want string) {
	b.Helper()
	if got := b.Read(name); got != want {
		b.Errorf("%s holds %.200q, want %.200q", name, got, want)
	}
}

// readAll follows a read's pages to the end.
func (b suiteBed) readAll(args harness.Args) (whole string) {
	b.Helper()
	for {
		page := b.Must("fs_readFile", args).Item[struct {
			Content                  string
			EOF                      bool
			NextFromLine, NextOffset int
		}]()
		if whole += page.Content; page.EOF {
			return whole
		}
		args["fromLine"], args["offset"] = page.NextFromLine, page.NextOffset
	}
}

func suiteEditRunAndUndo(b suiteBed) {
	b.Write("greet.sh", "echo hello\n")
	b.InitGit()
	result := b.Must("batch", harness.Args{"calls": []harness.Args{
		{"tool": "fs_edit", "args": harness.Args{"path": "greet.sh", "edits": []harness.Args{{"oldText": "hello", "newText": "goodbye"}}}},
		{"tool": "process_run", "args": harness.Args{"command": "sh greet.sh | tee said"}},
		{"tool": "repo_query", "args": harness.Args{"mode": "search", "query": "echo goodbye"}},
	}})
	b.has(result, harness.Args{"results.1.data.results.0.stdout": "goodbye\n", "results.2.data.matches.0.path": "greet.sh"})
	b.Must("history_undo", harness.Args{"step": result.Int("step")})
	b.holds("greet.sh", "echo hello\n")
	if b.Exists("said") {
		b.Error("undo left the command's file")
	}
}

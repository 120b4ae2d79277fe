package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
		page := harness.Item[struct {
			Content                  string
			EOF                      bool
			NextFromLine, NextOffset int
		}](b.Must("fs_readFile", args))
		if whole += page.Content; page.EOF {
			return whole
		}
		args["fromLine"], args["offset"] = page.NextFromLine, page.NextOffset
	}
}

func suiteWriteAndRead(b suiteBed) {
	b.gives("fs_writeFile", harness.Args{"path": "new/a.txt", "content": "one\n<two>\n"},
		harness.Args{"path": b.Path("new/a.txt"), "written": true, "created": true, "bytes": 10})
	b.gives("fs_writeFile", harness.Args{"path": "new/a.txt", "content": "three", "append": true}, harness.Args{"created": false, "bytes": 5})
	b.holds("new/a.txt", "one\n<two>\nthree")
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "fromLine": 2, "toLine": 2},
		harness.Args{"content": "<two>\n", "eof": false, "fromLine": 2, "toLine": 2, "totalLines": 3, "nextFromLine": 3})
	b.gives("fs_readFile", harness.Args{"path": b.Path("new/a.txt"), "fromLine": -1, "lineNumbers": true}, harness.Args{"content": "3\tthree", "eof": true})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "offset": 4, "maxBytes": 3}, harness.Args{"content": "<tw", "returnedBytes": 3, "nextOffset": 7})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "fromLine": 9}, harness.Args{"content": "", "eof": true, "totalLines": 3})
	b.gives("fs_readFile", harness.Args{"path": "new/a.txt", "offset": 99_999}, harness.Args{"content": "", "eof": true, "offset": 99_999})

	b.gives("fs_writeFile", harness.Args{"path": "empty", "content": ""}, harness.Args{"created": true})
	b.gives("fs_readFile", harness.Args{"path": "empty"}, harness.Args{"content": "", "eof": true, "totalLines": 0})

	euros := strings.Repeat("€", 100_000)
	b.Must("fs_writeFile", harness.Args{"path": "euros", "content": euros})
	b.holds("euros", euros)

	b.Write("journal.md", strings.Repeat("entry\n", 100))
	b.gives("fs_writeFile", harness.Args{"path": "journal.md", "content": "oops\n"}, harness.Args{"replacedLines": 100})
}

func suiteSplitCharacters(b suiteBed) {
	content := strings.Repeat("語", 5000)
	b.Write("long.txt", content)
	for _, args := range []harness.Args{{"maxChars": 700}, {"maxBytes": 1000}, {"fromLine": -1, "maxChars": 1999}} {
		if args["path"] = "long.txt"; b.readAll(args) != content {
			b.Errorf("the pages of %v do not join", args)
		}
	}
}

func suiteTextKeepsItsStyle(b suiteBed) {
	for name, c := range map[string]struct{ before, encoding, read, write, after string }{
		"crlf":   {"a\r\nb\r\n", "", "a\r\nb\r\n", "a\nc\n", "a\r\nc\r\n"},
		"bom":    {"\xef\xbb\xbfa\n", "", "a\n", "b\n", "\xef\xbb\xbfb\n"},
		"utf16":  {"\xff\xfeo\x00n\x00", "", "on", "off", "\xff\xfeo\x00f\x00f\x00"},
		"legacy": {"caf\xe9\n", "windows-1252", "café\n", "café!\n", "caf\xe9!\n"},
	} {
		b.Write(name, c.before)
		b.gives("fs_readFile", harness.Args{"path": name, "encoding": c.encoding}, harness.Args{"content": c.read, "validUtf8": nil})
		b.Must("fs_writeFile", harness.Args{"path": name, "content": c.write, "encoding": c.encoding})
		b.holds(name, c.after)
	}
	b.Must("fs_writeFile", harness.Args{"path": "crlf", "content": "d\n", "append": true})
	b.holds("crlf", "a\r\nc\r\nd\r\n")
	b.Must("fs_writeFile", harness.Args{"path": "crlf", "content": "a\n", "preserveLineEndings": false})
	b.holds("crlf", "a\n")

	lossy := b.gives("fs_readFile", harness.Args{"path": "legacy"}, harness.Args{"validUtf8": false}).String("results.0.content")
	b.refuses("fs_writeFile", harness.Args{"path": "legacy", "content": lossy}, "INVALID_ARGUMENT", "fs_edit")
	b.holds("legacy", "caf\xe9!\n")

	b.Shell("echo old > run.sh; chmod 755 run.sh; ln run.sh twin")
	b.Must("fs_writeFile", harness.Args{"path": "run.sh", "content": "new\n"})
	b.Shell("test -x run.sh")
	b.holds("twin", "new\n")
}

func suiteLargeFile(b suiteBed) {
	b.Shell("seq 1000000 > numbers")
	b.gives("fs_readFile", harness.Args{"path": "numbers", "toLine": 2}, harness.Args{"content": "1\n2\n", "nextFromLine": 3})
	b.gives("fs_readFile", harness.Args{"path": "numbers", "fromLine": 765432, "toLine": 765432}, harness.Args{"content": "765432\n"})
	b.gives("fs_readFile", harness.Args{"path": "numbers", "fromLine": -2}, harness.Args{"content": "999999\n1000000\n", "eof": true})
}

func suiteFolders(b suiteBed) {
	b.refuses("fs_createDirectory", harness.Args{"path": "x/y", "recursive": false}, "NOT_FOUND", "recursive")
	b.gives("fs_createDirectory", harness.Args{"path": "..cache/é"}, harness.Args{"created": true})
	b.gives("fs_createDirectory", harness.Args{"path": "..cache/é"}, harness.Args{"created": false})
	b.Write("..cache/[a] #1 100%*.txt", "12345")
	b.gives("fs_readDirectory", harness.Args{"path": "..cache", "details": true}, harness.Args{
		"entries.0.fileName": "[a] #1 100%*.txt", "entries.0.isFile": true, "entries.0.size": 5,
		"entries.1.fileName": "é", "entries.1.isDirectory": true, "entries.2": nil, "nextOffset": nil,
	})
	b.gives("fs_readDirectory", harness.Args{"path": "..cache/é"}, harness.Args{"entries": "[]"})
	b.gives("fs_getMetadata", harness.Args{"path": "..cache/[a] #1 100%*.txt"}, harness.Args{"isFile": true, "isDirectory": false, "isSymlink": false, "size": 5})

	var want, got []string
	for i := range 400 {
		want = append(want, fmt.Sprintf("%0200d", i))
		b.Write("many/"+want[i], "")
	}
	pages := 0
	for offset := 0; offset > 0 || pages == 0; pages++ {
		page := harness.Item[struct {
			Entries    []struct{ FileName string }
			NextOffset int
		}](b.Must("fs_readDirectory", harness.Args{"path": "many", "offset": offset}))
		for _, entry := range page.Entries {
			got = append(got, entry.FileName)
		}
		offset = page.NextOffset
	}
	if pages != 2 || !slices.Equal(got, want) {
		b.Errorf("%d pages hold %d entries", pages, len(got))
	}
}

func suiteWalk(b suiteBed) {
	b.Shell(`mkdir -p src/deep empty node_modules/p ../elsewhere; touch src/a.go src/deep/b.go node_modules/p/i.js ../elsewhere/private
		echo node_modules > .gitignore; ln -s ../elsewhere out; ln -s deep src/in; ln -s .. src/deep/loop`)
	walk := func(args harness.Args, want ...string) {
		b.Helper()
		var got []string
		for _, entry := range harness.Item[struct {
			Data struct{ Entries []struct{ Path, Kind string } }
		}](b.Must("fs_walk", args)).Data.Entries {
			got = append(got, entry.Path+map[string]string{"directory": "/", "symlink": "@"}[entry.Kind])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			b.Errorf("%v:\n%s", args, diff)
		}
	}
	walk(harness.Args{"path": "src", "maxDepth": 1}, "src/a.go", "src/deep/", "src/in@")
	walk(harness.Args{"path": "src", "followDirectorySymlinks": true},
		"src/a.go", "src/deep/", "src/in/", "src/deep/b.go", "src/deep/loop@", "src/in/b.go", "src/in/loop@")
	walk(harness.Args{"path": ".", "maxDepth": 1}, ".gitignore", "empty/", "src/")
	walk(harness.Args{"path": ".", "maxDepth": 1, "includeIgnored": true}, ".gitignore", "empty/", "node_modules/", "src/")
	if result := b.Must("fs_walk", harness.Args{"path": ".", "followDirectorySymlinks": true}); strings.Contains(result.Text, "private") {
		b.Errorf("the walk left the workspace: %s", result.Text)
	}
	b.refuses("fs_walk", harness.Args{"path": "src/a.go"}, "NOT_A_DIRECTORY")
	walk(harness.Args{"path": "node_modules"}, "node_modules/p/", "node_modules/p/i.js")
}

func suiteCopyMoveRemove(b suiteBed) {
	ends := func(source, destination string, more ...string) harness.Args {
		args := harness.Args{"sourcePath": source, "destinationPath": destination}
		for _, flag := range more {
			args[flag] = true
		}
		return args
	}
	b.Write("a", "A")
	b.Write("b", "B")
	b.refuses("fs_move", ends("a", "b"), "ALREADY_EXISTS", "overwrite")
	b.refuses("fs_copy", ends("a", "b"), "ALREADY_EXISTS", "overwrite")
	b.refuses("fs_copy", ends("a", "./a", "overwrite"), "INVALID_ARGUMENT")
	b.holds("a", "A")
	b.holds("b", "B")

	b.gives("fs_copy", ends("a", "dir/"), harness.Args{"copied": true, "destinationPath": b.Path("dir/a")})
	b.gives("fs_move", ends("a", "b", "overwrite"), harness.Args{"moved": true, "sourcePath": b.Path("a")})
	b.holds("b", "A")
	b.refuses("fs_copy", ends("dir", "twin"), "INVALID_ARGUMENT", "recursive")
	b.refuses("fs_move", ends("dir", "dir/inside"), "INVALID_ARGUMENT")
	b.Must("fs_copy", ends("dir", "twin", "recursive"))
	b.Must("fs_move", ends("twin", "-moved"))
	b.holds("-moved/a", "A")

	if result := b.Call("fs_remove", harness.Args{"path": "dir"}); !result.IsError || !strings.Contains(result.Text, "recursive") {
		b.Errorf("removing a full folder gave %s", result.Text)
	}
	b.gives("fs_remove", harness.Args{"path": "dir", "recursive": true}, harness.Args{"removed": true})
	b.refuses("fs_remove", harness.Args{"path": "dir"}, "NOT_FOUND")
	b.gives("fs_remove", harness.Args{"path": "dir", "force": true}, harness.Args{"removed": false})
	b.refuses("fs_remove", harness.Args{"path": ".", "recursive": true}, "PROTECTED_PATH")
	if left := b.Shell("ls -A"); left != "-moved\nb\n" && left != "b\n-moved\n" {
		b.Errorf("the workspace holds %q", left)
	}
}

func suiteLinks(b suiteBed) {
	b.Shell(`mkdir real ../elsewhere; echo kept > real/a; echo private > ../elsewhere/a
		ln -s real folder; ln -s real/a file; ln -s ../elsewhere out; ln -s ../elsewhere/new dangling`)
	b.gives("fs_getMetadata", harness.Args{"path": "file"}, harness.Args{"isSymlink": true, "isFile": true})
	b.Must("fs_writeFile", harness.Args{"path": "file", "content": "through\n"})
	b.Shell("test -L file")

	b.refuses("fs_readFile", harness.Args{"path": "out/a"}, "OUTSIDE_WORKSPACE")
	b.refuses("fs_readDirectory", harness.Args{"path": "out"}, "OUTSIDE_WORKSPACE")
	b.refuses("fs_writeFile", harness.Args{"path": "dangling", "content": "x"}, "OUTSIDE_WORKSPACE")
	b.refuses("fs_copy", harness.Args{"sourcePath": "real/a", "destinationPath": "out/new"}, "OUTSIDE_WORKSPACE")
	for _, link := range []string{"folder", "out", "dangling"} {
		b.gives("fs_remove", harness.Args{"path": link, "recursive": true}, harness.Args{"removed": true})
	}
	b.holds("real/a", "through\n")
	b.holds("../elsewhere/a", "private\n")
	if b.Exists("folder") || b.Exists("../elsewhere/new") {
		b.Error("a link stayed, or a file appeared outside")
	}
}

func suiteBadPaths(b suiteBed) {
	b.Write("../project-old/a.txt", "private")
	b.Write("shots/Shot 8.00\u202fAM.png", "\x89PNG\r\n\x1a\n\x00")
	b.Write("src/main.go", "package main\n")
	b.Write("data.zip", "PK\x03\x04\x00")
	b.Shell("mkfifo pipe")
	b.refuses("fs_readFile", harness.Args{"path": b.Workspace + "-old/a.txt"}, "OUTSIDE_WORKSPACE")
	b.refuses("fs_readFile", harness.Args{"path": "../project-old/a.txt"}, "OUTSIDE_WORKSPACE")
	b.refuses("fs_move", harness.Args{"sourcePath": "shots/Shot 8.00 AM.png", "destinationPath": "a.png"}, "NOT_FOUND", "shots/Shot 8.00\u202fAM.png")
	b.refuses("fs_readFile", harness.Args{"path": "scr/main.go"}, "NOT_FOUND", "did you mean", "src/main.go")
	b.refuses("fs_readFile", harness.Args{"path": "main.go"}, "NOT_FOUND", `"path":"`+b.Path("main.go"), "of that name: src/main.go")
	b.refuses("fs_writeFile", harness.Args{"path": "new/", "content": ""}, "NOT_A_FILE")
	b.refuses("fs_readFile", harness.Args{"path": "src/*.go"}, "NOT_FOUND")
	b.refuses("fs_readFile", harness.Args{"path": "shots/Shot 8.00\u202fAM.png"}, "BINARY_FILE", "image/png", "view_image")
	b.refuses("fs_readFile", harness.Args{"path": "data.zip"}, "BINARY_FILE", "application/zip")
	b.refuses("fs_readFile", harness.Args{"path": "src"}, "NOT_A_FILE", "fs_readDirectory")
	b.refuses("fs_readDirectory", harness.Args{"path": "src/main.go"}, "NOT_A_DIRECTORY")
	b.refuses("fs_readFile", harness.Args{"path": "pipe"}, "NOT_A_FILE")
	b.refuses("fs_writeFile", harness.Args{"path": "pipe", "content": "x"}, "NOT_A_FILE")
	b.refuses("fs_readFile", harness.Args{"path": ""}, "INVALID_ARGUMENT")
	if info, err := os.Stat(b.Path("pipe")); err != nil || info.Mode().IsRegular() {
		b.Errorf("the pipe was replaced: %v", err)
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

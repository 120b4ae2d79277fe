package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/internal/harness"
)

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
		page := b.Must("fs_readDirectory", harness.Args{"path": "many", "offset": offset}).Item[struct {
			Entries    []struct{ FileName string }
			NextOffset int
		}]()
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
		for _, entry := range b.Must("fs_walk", args).Item[struct {
			Data struct{ Entries []struct{ Path, Kind string } }
		}]().Data.Entries {
			got = append(got, entry.Path+map[string]string{"directory": "/", "symlink": "@"}[entry.Kind])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			b.Errorf("%v:\n%s", args, diff)
		}
	}
	walk(harness.Args{"path": "src", "maxDepth": 1}, "src/a.go", "src/deep/", "src/in@")
	walk(harness.Args{"path": "src", "followDirectorySymlinks": true},
		"src/a.go", "src/deep/", "src/in/", "src/deep/b.go", "src/deep/loop@", "src/in/b.go", "src/in/loop@")
	walk(harness.Args{"path": ".", "maxDepth": 1}, ".gitignore", "empty/", "out@", "src/")
	walk(harness.Args{"path": ".", "maxDepth": 1, "includeIgnored": true}, ".gitignore", "empty/", "node_modules/", "out@", "src/")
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
	b.refuses("fs_move", ends("b", ".", "overwrite"), "ALREADY_EXISTS", "name included")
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
	b.gives("fs_readDirectory", harness.Args{"path": ".", "details": true}, harness.Args{
		"total": 5, "entries.0.fileName": "dangling", "entries.0.isSymlink": true, "entries.0.isFile": false, "entries.3.fileName": "out",
	})

	b.refuses("fs_readFile", harness.Args{"path": "out/a"}, "OUTSIDE_WORKSPACE")
	b.has(b.Call("fs_getMetadata", harness.Args{"path": "out/a"}), harness.Args{"results.0.error.code": "OUTSIDE_WORKSPACE", "results.0.size": nil})
	b.refuses("fs_move", harness.Args{"sourcePath": "file", "destinationPath": "real/a", "overwrite": true}, "INVALID_ARGUMENT")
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
	b.refuses("fs_readFile", harness.Args{"path": "caf\ufffd.txt"}, "NOT_FOUND", "not UTF-8")
	b.refuses("fs_readFile", harness.Args{"path": ""}, "INVALID_ARGUMENT")
	if info, err := os.Stat(b.Path("pipe")); err != nil || info.Mode().IsRegular() {
		b.Errorf("the pipe was replaced: %v", err)
	}
}

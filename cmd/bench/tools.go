package main

import (
	"fmt"
	"strings"

	"codehands/cmd/internal/harness"
)

// everyTool times the jobs that have no target of their own, small and large,
// beside a peer wherever one can do the same. wait and request_user_input only wait.
func everyTool(b *bench) {
	s := b.stage(1)
	start := s.start
	s.start = func() {
		if start(); !s.Exists("bench/large.txt") {
			s.plantLargeInputs()
		}
	}
	b.compare(s, readingJobs(s)...)
	b.compare(s, changingJobs(s)...)
	b.compare(s, processJobs(s)...)
}

func (s *stage) plantLargeInputs() {
	s.Shell(`seq -f 'line %.0f of a long generated file' 300000 > bench/large.txt
		for who in ours peer; do for size in page large; do (echo 'state=even'; cat bench/$size.txt) > bench/$who-$size.txt; done; done
		mkdir bench/many bench/patched; for i in $(seq 50); do (echo 'state=even'; cat bench/page.txt) > bench/patched/$i.txt; done
		cd bench/many; seq 5000 | xargs touch; cd ../..
		mkdir -p .agents/skills/demo; printf -- '---\nname: demo\ndescription: A skill.\n---\nSteps.\n' > .agents/skills/demo/SKILL.md
		git add -A; git commit -qm inputs; for file in fmt/*.go; do echo '// changed' >> $file; done; sleep 1; git status --short`)
}

func readingJobs(s *stage) []job {
	large, picture := s.Path("bench/large.txt"), s.Path("image/testdata/video-001.png")
	files := func(tool string, arguments args) []peer { return []peer{s.onFileServer(s.call(tool, arguments, ""))} }
	var sixteen []args
	var paths []string
	for i := range 16 {
		paths = append(paths, s.Path(fmt.Sprintf("bench/patched/%d.txt", i+1)))
		sixteen = append(sixteen, args{"path": paths[i], "maxChars": 3000})
	}
	query := func(arguments args) func(*harness.Client) { return s.call("repo_query", arguments, "") }
	return []job{
		{name: "workspace_list", ours: s.call("workspace_list", nil, "project"), peers: files("list_allowed_directories", args{})},
		{name: "workspace_set", ours: s.call("workspace_set", args{"workspace": "project"}, "overview"), peers: []peer{s.bare("git status", "git", "status")}},
		{name: "read 16 files", ours: s.call("fs_readFile", args{"requests": sixteen}, "step("), peers: files("read_multiple_files", args{"paths": paths})},
		{
			name: "read a file just changed", before: func() { s.Write("bench/fresh.txt", page) },
			ours: s.call("fs_readFile", args{"path": s.Path("bench/fresh.txt")}, "step("), peers: files("read_text_file", args{"path": s.Path("bench/fresh.txt")}),
		},
		{name: "head of 10 MB", ours: s.call("fs_readFile", args{"path": large, "toLine": 200}, "line 200 "), peers: files("read_text_file", args{"path": large, "head": 200})},
		{name: "tail of 10 MB", ours: s.call("fs_readFile", args{"path": large, "fromLine": -200}, "line 300000"), peers: files("read_text_file", args{"path": large, "tail": 200})},
		{
			name: "middle of 10 MB", ours: s.call("fs_readFile", args{"path": large, "fromLine": 150000, "toLine": 150200}, "line 150200"),
			peers: []peer{s.onCommander(s.call("read_file", args{"path": large, "offset": 150000, "length": 200}, "line 15"))},
		},
		{name: "metadata", ours: s.call("fs_getMetadata", args{"path": large}, "size"), peers: files("get_file_info", args{"path": large})},
		{name: "list 5,000 names", floor: true, ours: s.call("fs_readDirectory", args{"path": s.Path("bench/many")}, "1000"), peers: files("list_directory", args{"path": s.Path("bench/many")})},
		{name: "walk net/", ours: s.call("fs_walk", args{"path": "net"}, "dial.go"), peers: files("directory_tree", args{"path": s.Path("net")})},
		{name: "tree of everything", ours: query(args{"mode": "tree"}), peers: files("directory_tree", args{"path": s.Workspace})},
		{
			name: "find by name", ours: query(args{"mode": "search", "searchIn": "path", "patternType": "glob", "query": "*_plan9.go"}),
			peers: files("search_files", args{"path": s.Workspace, "pattern": "**/*_plan9.go"}),
		},
		{
			name: "search, 300,000 hits", ours: query(args{"mode": "search", "query": "err"}),
			peers: []peer{s.bare("rg", harness.Codex(s.t).Ripgrep, "--line-number", "--ignore-case", "err", ".")},
		},
		{name: "changes with diff", ours: query(args{"mode": "changes", "includeDiff": true}), peers: []peer{s.bare("git status; diff", "sh", "-c", "git status; git diff HEAD")}},
		{name: "scan for secrets", ours: query(args{"mode": "scan"})},
		{name: "view_image", ours: s.call("view_image", args{"path": picture}, "image/png"), peers: files("read_media_file", args{"path": picture})},
		{name: "history_list", ours: s.call("history_list", nil, "steps")},
		{name: "skill_read", ours: s.call("skill_read", args{"name": "demo"}, "Steps")},
		{name: "notes", ours: s.call("notes", args{"action": "list"}, "")},
	}
}

// alternate does one thing and then its opposite, so that every call has work to do.
func alternate(work func(from, to string) func(*harness.Client), first, second string) func(*harness.Client) {
	return func(client *harness.Client) {
		work(first, second)(client)
		first, second = second, first
	}
}

func changingJobs(s *stage) []job {
	edit := func(tool, file string) func(*harness.Client) {
		return alternate(func(from, to string) func(*harness.Client) {
			return s.call(tool, args{"path": s.Path(file), "edits": []args{{"oldText": from, "newText": to}}}, "")
		}, "state=even", "state=odd")
	}
	move := func(tool, source, destination, file string) func(*harness.Client) {
		return alternate(func(from, to string) func(*harness.Client) {
			return s.call(tool, args{source: s.Path(from), destination: s.Path(to)}, "")
		}, file, file+".moved")
	}
	patch := alternate(func(from, to string) func(*harness.Client) {
		var text strings.Builder
		for i := range 50 {
			fmt.Fprintf(&text, "*** Update File: bench/patched/%d.txt\n@@\n-%s\n+%s\n", i+1, from, to)
		}
		return s.call("fs_applyPatch", args{"patch": "*** Begin Patch\n" + text.String() + "*** End Patch"}, "update")
	}, "state=even", "state=odd")
	megabyte := strings.Repeat(page, 256)
	return []job{
		{name: "write 1 MB", floor: true, ours: s.writeNew("fs_writeFile", "big", megabyte), peers: []peer{s.onFileServer(s.writeNew("write_file", "big-fs", megabyte))}},
		{name: "edit in 4 KB", ours: edit("fs_edit", "bench/ours-page.txt"), peers: []peer{s.onFileServer(edit("edit_file", "bench/peer-page.txt"))}},
		{name: "edit in 10 MB", ours: edit("fs_edit", "bench/ours-large.txt"), peers: []peer{s.onFileServer(edit("edit_file", "bench/peer-large.txt"))}},
		{name: "patch 50 files", ours: patch},
		{name: "move a file", ours: move("fs_move", "sourcePath", "destinationPath", "io/io.go"), peers: []peer{s.onFileServer(move("move_file", "source", "destination", "io/pipe.go"))}},
		{name: "copy 10 MB", ours: s.call("fs_copy", args{"sourcePath": "bench/large.txt", "destinationPath": "bench/copy.txt", "overwrite": true}, "copied")},
		{name: "make and remove a folder", ours: inTurn(s.call("fs_createDirectory", args{"path": "bench/new"}, ""), s.call("fs_remove", args{"path": "bench/new"}, ""))},
		{name: "remove net/ and undo", ours: inTurn(s.call("fs_remove", args{"path": "net", "recursive": true}, ""), s.call("history_undo", nil, "restored"))},
	}
}

func inTurn(calls ...func(*harness.Client)) func(*harness.Client) {
	return func(client *harness.Client) {
		for _, call := range calls {
			call(client)
		}
	}
}

func processJobs(s *stage) []job {
	const flood = "seq 700000"
	serving := false
	return []job{
		{name: "5 MB of output", ours: s.call("process_run", args{"command": flood}, "700000"), peers: []peer{s.onExecutor(flood)}},
		{name: "start, write, read, signal, end", ours: func(client *harness.Client) {
			id := client.Must("process_start", args{"command": "echo ready; exec cat", "waitFor": "ready"}).String("results.0.processId")
			inTurn(
				s.call("process_write", args{"processId": id, "input": "ping\n", "waitFor": "ping"}, "ping"),
				s.call("process_read", args{"processId": id}, "ready"),
				s.call("process_signal", args{"processId": id}, ""),
				s.call("process_terminate", args{"processId": id}, ""),
			)(client)
		}},
		{name: "process_list", ours: s.call("process_list", nil, "total")},
		{name: "http_request", ours: func(client *harness.Client) {
			if !serving {
				serving = true
				client.Must("process_start", args{"command": `node -e 'http.createServer((_, reply) => reply.end("pong")).listen(8123)'`, "waitForPort": 8123})
			}
			s.call("http_request", args{"method": "GET", "url": "http://localhost:8123/"}, "pong")(client)
		}},
	}
}

package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"codehands/cmd/internal/harness"
)

// targets are the jobs that have a goal, on one copy of Go's source tree.
func targets(b *bench) {
	s := b.stage(1)
	file, folder := s.Path("bench/page.txt"), s.Path("encoding")
	b.compare(s,
		job{
			name: "read 4 KB", http: 1.2, stdio: 0.8, floor: true, ours: s.readPage(),
			peers: []peer{s.onFileServer(s.readPageOnFileServer()), s.onCommander(s.call("read_file", args{"path": file}, "step("))},
		},
		job{
			name: "write 4 KB", http: 0.7, stdio: 0.7, floor: true, ours: s.writeNew("fs_writeFile", "ours", page),
			peers: []peer{s.onFileServer(s.writeNew("write_file", "fs", page)), s.onCommander(s.writeNew("write_file", "dc", page))},
		},
		job{
			name: "list a folder", http: 1.4, stdio: 1, floor: true, ours: s.call("fs_readDirectory", args{"path": folder}, "base64"),
			peers: []peer{
				s.onFileServer(s.call("list_directory", args{"path": folder}, "base64")),
				s.onCommander(s.call("list_directory", args{"path": folder, "depth": 1}, "base64")),
			},
		},
	)
	b.compare(s, treeJobs(s)...)
	if b.wants("OAuth read") {
		s.start()
		oauth, read := harness.NewHTTPClient(b.t, s.URL("/mcp"), harness.Headers(s.OAuthToken())), s.readPage()
		bearer := s.HTTP()
		times := b.race(func() { read(oauth) }, func() { read(bearer) })
		b.row("OAuth read", "HTTP "+ms(times[0])+" "+b.atMost(float64(times[0])/float64(times[1]), 1.1, "x"), "", "bearer "+ms(times[1]))
	}
	if b.wants("bytes") {
		s.start()
		result := s.http.Must("fs_readFile", args{"path": file})
		escaped := len(fmt.Sprintf("%q", fmt.Sprintf("%q", page))) // JSON inside JSON
		b.row("bytes beyond the escaped text", b.atMost(float64(result.Size-escaped), 400, " B"))
		list, err := s.http.Request(context.Background(), "tools/list", nil)
		s.check(err)
		b.row("bytes of tools/list", b.atMost(float64(len(list))/1000, 20, " KB"))
	}
}

func tenTrees(b *bench) {
	s := b.stage(10)
	b.compare(s, treeJobs(s)...)
}

// treeJobs are those whose cost could grow with the tree: each repeated, and again after something has happened.
func treeJobs(s *stage) []job {
	const symbol = "ErrUnexpectedEOF"
	echo := job{
		name: "echo", http: 1.25, stdio: 1.25, ours: s.call("process_run", args{"command": "echo hello"}, "hello\\n"),
		peers: []peer{s.onExecutor("echo hello"), s.onCommander(s.call("start_process", args{"command": "echo hello", "timeout_ms": 5000}, "started"))}, // it may answer before the output
	}
	search := job{
		name: "search", http: 1.15, stdio: 1.15, ours: s.call("repo_query", args{"mode": "search", "query": symbol}, `"line"`),
		peers: []peer{s.bare("rg", harness.Codex(s.t).Ripgrep, "--line-number", "--ignore-case", "--fixed-strings", symbol, ".")},
	}
	overview := job{
		name: "overview", http: 1.25, stdio: 1.25, ours: s.call("repo_query", args{"mode": "overview"}, "fileCount"),
		peers: []peer{s.bare("git status", "git", "status")},
	}
	after := func(j job, what string, before func()) job {
		return job{name: j.name + " after " + what, ours: j.ours, peers: j.peers[:1], before: before}
	}
	save := func() { s.Write("bench/saved.txt", time.Now().String()) }
	create := func() { s.Write(fmt.Sprintf("bench/%d.txt", time.Now().UnixNano()), "new") }
	return []job{
		echo, search, overview,
		after(echo, "2 s", func() { time.Sleep(2 * time.Second) }),
		after(search, "an edit", save), after(overview, "an edit", save), after(search, "a new file", create),
	}
}

func (s *stage) readPage() func(*harness.Client) {
	return s.call("fs_readFile", args{"path": s.Path("bench/page.txt")}, "step(")
}

func (s *stage) readPageOnFileServer() func(*harness.Client) {
	return s.call("read_text_file", args{"path": s.Path("bench/page.txt")}, "step(")
}

// writeNew overwrites a file with content that differs every time, so that no write can be skipped.
func (s *stage) writeNew(tool, name, content string) func(*harness.Client) {
	count := 0
	return func(client *harness.Client) {
		count++
		stamp := fmt.Sprintf("// %08d\n", count)
		// Each client has its own file, or it would be told that someone else changed it.
		arguments := args{"path": s.Path(fmt.Sprintf("bench/%s-%p.txt", name, client)), "content": stamp + content[len(stamp):]}
		if strings.HasPrefix(name, "dc") {
			arguments["mode"] = "rewrite"
		}
		s.call(tool, arguments, "")(client)
	}
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// A hosted connector spends seconds on each round trip, so the number of calls
// that everyday tasks take matters more than how fast any one of them is.
func TestSevenTasksTakeThirteenCalls(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		site.Write("AGENTS.md", "Test with python3 -B test_cart.py.\n")
		site.Write("price.py", "def total(prices):\n    return sum(prices)\n")
		site.Write("cart.py", "from price import total\n\ndef checkout(prices):\n    return total(prices)\n")
		site.Write("test_cart.py", "from cart import checkout\n\nassert checkout([40, 60]) == 110, checkout([40, 60])\nprint('passed')\n")
		site.InitGit()
		site.Write("todo.txt", "add tax\n")
	})
	s := &roundTrips{suiteBed: b}
	for _, task := range []struct {
		name  string
		do    func()
		calls int
	}{
		{"orient", s.orient, 1},
		{"find a symbol", s.findSymbol, 1},
		{"edit, test and commit", s.editTestCommit, 2},
		{"dev server", s.devServer, 2},
		{"REPL", s.repl, 4},
		{"a 70 s command", s.slowCommand, 2},
		{"a failure in 5 MB of output", s.buriedFailure, 1},
	} {
		before := s.calls
		if task.do(); s.calls-before != task.calls {
			t.Errorf("%s took %d calls, want %d", task.name, s.calls-before, task.calls)
		}
	}
}

type roundTrips struct {
	suiteBed
	calls int
}

// ask makes one round trip, whose answer must hold each of the texts.
func (s *roundTrips) ask(tool string, args harness.Args, texts ...string) harness.Result {
	s.Helper()
	s.calls++
	result := s.Call(tool, args)
	for _, text := range texts {
		if result.IsError || !strings.Contains(result.Text, text) {
			s.Fatalf("%s lacks %q: %.3000s", tool, text, result.Text)
		}
	}
	return result
}

func roundTripsBatch(toolsAndArgs ...any) harness.Args {
	var calls []harness.Args
	for i := 0; i < len(toolsAndArgs); i += 2 {
		calls = append(calls, harness.Args{"tool": toolsAndArgs[i], "args": toolsAndArgs[i+1]})
	}
	return harness.Args{"calls": calls}
}

func (s *roundTrips) orient() {
	result := s.ask("workspace_set", harness.Args{"workspace": "project"}, "First commit", "cart.py", "Test with python3")
	s.has(result, harness.Args{"overview.branch": "main", "overview.status.0.path": "todo.txt", "overview.changedFileCount": 1})
}

func (s *roundTrips) findSymbol() {
	s.ask("repo_query", harness.Args{"mode": "search", "query": "total(", "contextLines": 2},
		"def total(prices):", "return sum(prices)", "def checkout(prices):", "return total(prices)")
}

func (s *roundTrips) editTestCommit() {
	edit := func(path, oldText, newText string) harness.Args {
		return harness.Args{"path": path, "edits": []harness.Args{{"oldText": oldText, "newText": newText}}}
	}
	test := harness.Args{"command": "python3 -B test_cart.py"}
	failed := s.ask("batch", roundTripsBatch(
		"fs_edit", harness.Args{"requests": []harness.Args{
			edit("price.py", "(prices):\n    return sum(prices)", "(prices, tax):\n    return sum(prices) + tax"),
			edit("cart.py", "total(prices)", "total(prices, 5)"),
		}},
		"process_run", test,
	), "AssertionError: 105")
	s.has(failed, harness.Args{"success": false, "results.0.success": true})

	fixed := s.ask("batch", roundTripsBatch(
		"fs_edit", edit("cart.py", "5", "10"),
		"process_run", test,
		"repo_query", harness.Args{"mode": "changes", "includeDiff": true},
		"process_run", harness.Args{"command": "git commit -am 'Add tax'"},
	), `passed\n`, "+    return sum(prices) + tax")
	s.has(fixed, harness.Args{"success": true})
	if log := s.Shell("git log -1 --format=%s --name-only"); log != "Add tax\n\ncart.py\nprice.py\n" {
		s.Errorf("the commit is %q", log)
	}
}

func (s *roundTrips) devServer() {
	port := harness.FreePort(s.T)
	started := s.ask("process_start", harness.Args{"command": fmt.Sprint("python3 -m http.server --bind 127.0.0.1 ", port), "waitForPort": port}, `"ready":true`)
	s.has(s.ask("batch", roundTripsBatch(
		"http_request", harness.Args{"method": "GET", "url": fmt.Sprintf("http://127.0.0.1:%d/todo.txt", port)},
		"process_terminate", harness.Args{"processId": started.String("results.0.processId")},
	)), harness.Args{"results.0.data.results.0.body": "add tax\n", "results.1.data.results.0.wasRunning": true})
}

func (s *roundTrips) repl() {
	id := s.ask("process_start", harness.Args{"command": "python3 -q", "tty": true, "waitFor": ">>>"}, ">>>").String("results.0.processId")
	s.ask("process_write", harness.Args{"processId": id, "input": "x = 6 * 7; x\n", "waitFor": "42"}, "42")
	s.ask("process_write", harness.Args{"processId": id, "input": "x * 100\n", "waitFor": "4200"}, "4200")
	s.ask("batch", roundTripsBatch(
		"process_write", harness.Args{"processId": id, "input": "x ** 3\n", "waitFor": "74088"},
		"process_terminate", harness.Args{"processId": id},
	), "74088", `"wasRunning":true`)
}

// slowCommand really takes 70 s, because the default waits are what it checks.
func (s *roundTrips) slowCommand() {
	running := s.ask("process_run", harness.Args{"command": "sleep 70; echo $((6 * 7)) built"}, `"status":"running"`)
	s.ask("process_read", harness.Args{"processId": running.String("results.0.processId"), "untilExit": true}, "42 built", `"exitCode":0`)
}

func (s *roundTrips) buriedFailure() {
	s.Write("noisy.sh", `half() { yes "ok: compiled one more module of the project" | head -c 2500000; echo; }
		half; echo "cart.py:4: error: undefined name"; half; exit 1`)
	s.ask("process_run", harness.Args{"command": "sh noisy.sh"}, "cart.py:4: error: undefined name", `"exitCode":1`, `"stdoutTruncated":true`)
}

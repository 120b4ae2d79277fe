package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"codehands/cmd/internal/harness"
)

// processResult has the fields of every process tool's item.
type processResult struct {
	Success, Exited, Closed, More, TimedOut      bool
	StdoutTruncated, WasRunning, SignalSent      bool
	Ready, Matched                               bool
	Status, Stdout, Stderr, Hint, ProcessID, Cwd string
	Failure                                      string
	ExitCode                                     *int
	NextAfterSeq                                 int64
	Highlights, Notes                            []string
	Chunks                                       []struct{ Stream, Text string }
	ChangedFiles                                 []struct{ Path, Change string }
	Error                                        struct{ Code, Message, ApprovalID string }

	raw string
}

func (r processResult) String() string { return fmt.Sprintf("%.1500s", r.raw) }

func (r processResult) text() string {
	var text strings.Builder
	for _, chunk := range r.Chunks {
		text.WriteString(chunk.Text)
	}
	return text.String()
}

func (r processResult) exitedWith(code int) bool { return r.ExitCode != nil && *r.ExitCode == code }

// processChat is a model at work on a site.
type processChat struct {
	*harness.Site
	*harness.Client
	server *harness.Server
	t      *testing.T
}

func processSession(t *testing.T, prepare ...func(*harness.Site)) processChat {
	t.Helper()
	site := harness.New(t)
	for _, step := range prepare {
		step(site)
	}
	server := site.Start()
	return processChat{site, site.HTTP(), server, t}
}

func (c processChat) do(tool string, args harness.Args) processResult {
	c.t.Helper()
	result := c.Call(tool, args)
	item := result.Item[processResult]()
	item.raw = result.Text
	return item
}

func (c processChat) run(command string) processResult {
	c.t.Helper()
	return c.do("process_run", harness.Args{"command": command})
}

// prints runs a command that must succeed with the given output.
func (c processChat) prints(command, want string) {
	c.t.Helper()
	result := c.run(command)
	c.expect(result.Success && result.Stdout == want, result)
}

func (c processChat) start(args harness.Args) string {
	c.t.Helper()
	result := c.do("process_start", args)
	if !result.Success || !result.Ready && (args["waitFor"] != nil || args["waitForPort"] != nil) {
		c.t.Fatalf("not started: %v", result)
	}
	return result.ProcessID
}

func (c processChat) expect(ok bool, result fmt.Stringer) {
	c.t.Helper()
	if !ok {
		c.t.Errorf("unexpected: %v", result)
	}
}

func (c processChat) readAll(id string, maxBytes int) string {
	c.t.Helper()
	var text strings.Builder
	for page := (processResult{More: true}); page.More; text.WriteString(page.text()) {
		page = c.do("process_read", harness.Args{"processId": id, "afterSeq": page.NextAfterSeq, "maxBytes": maxBytes})
	}
	return text.String()
}

func processPortIsFree(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)) //nolint:noctx // it cannot block
	return err == nil && listener.Close() == nil
}

func TestProcessRun(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("My Code/a.txt", "a word\n") })

	c.prints("cat", "")
	c.prints("rg word", "My Code/a.txt:a word\n")
	c.prints(`for i in $(seq 500); do printf '\r%s%%' $i; done; printf '\n\033[32mok\033[0m\n'`, "500%\nok\n")
	c.prints(`python3 -c "print('語' * 10000)"`, strings.Repeat("語", 10000)+"\n")

	r := c.do("process_run", harness.Args{"command": "printf", "args": []string{"%s|", "$HOME", "a b"}, "cwd": "My Code"})
	c.expect(r.Stdout == "$HOME|a b|" && r.Cwd == c.Path("My Code"), r)
	r = c.do("process_run", harness.Args{"command": "echo $A; wc -c", "env": harness.Args{"A": "1"}, "stdin": strings.Repeat("€", 1<<20)})
	c.expect(strings.Join(strings.Fields(r.Stdout), " ") == "1 3145728", r)
	r = c.do("process_run", harness.Args{"command": "exit 4", "stdin": strings.Repeat("unread", 1<<18)})
	c.expect(r.exitedWith(4) && r.Status == "failed" && r.Error.Code == "", r)
	r = c.run(`printf '\xca\xfd\xbe\xdd'`)
	c.expect(r.Success && len(r.Notes) == 1 && strings.Contains(r.Notes[0], "UTF-8"), r)
	r = c.run("echo x > new.txt")
	c.expect(len(r.ChangedFiles) == 1 && r.ChangedFiles[0].Path == "new.txt", r)
	r = c.do("process_run", harness.Args{"command": "echo begun; sleep 600", "timeoutMs": 1000})
	c.expect(r.Status == "timed_out" && r.TimedOut && r.Stdout == "begun\n" && !r.Success, r)

	r = c.run("sleep 600 & echo done")
	c.expect(r.Status == "succeeded" && r.Stdout == "done\n", r)
	r = c.do("process_terminate", harness.Args{"processId": r.ProcessID})
	c.expect(r.WasRunning, r)

	r = c.do("process_run", harness.Args{"command": "until [ -e go ]; do sleep 0.02; done; echo late", "waitMs": 0})
	c.expect(r.Status == "running" && !r.Success, r)
	c.Write("go", "")
	r = c.do("process_read", harness.Args{"processId": r.ProcessID, "afterSeq": r.NextAfterSeq, "untilExit": true})
	c.expect(r.text() == "late\n" && r.exitedWith(0) && r.Closed, r)

	steps := c.Call("process_run", harness.Args{"requests": []harness.Args{{"command": "false"}, {"command": "touch committed"}}}).Items[processResult]()
	if steps[1].Status != "skipped" || c.Exists("committed") {
		t.Errorf("the step after a failure was %s", steps[1].Status)
	}
}

func TestProcessInTheBackgroundStaysAJob(t *testing.T) {
	c := processSession(t)
	left := c.do("process_run", harness.Args{
		"command": "nohup sh -c 'sleep 2; until [ -e go ]; do sleep 0.02; done; touch alive; sleep 600' > log 2>&1 &", "timeoutMs": 1500,
	})
	c.expect(left.Success && left.ProcessID != "" && len(left.Notes) == 1, left)
	c.prints("git init -q", "")
	if next := c.Must("process_run", harness.Args{"command": "touch go"}); !strings.Contains(next.Text, "restart them") {
		t.Errorf("no notice in %s", next.Text)
	}
	harness.Eventually(t, "it has outlived the change", func() bool { return c.Exists("alive") })
	if list := c.Must("process_list", nil); list.String("processes.0.status") != "running" {
		t.Errorf("the list is %s", list.Text)
	}
	r := c.do("process_terminate", harness.Args{"processId": left.ProcessID})
	c.expect(r.WasRunning, r)
	r = c.run("true & wait")
	c.expect(r.Success && r.ProcessID == "", r)
}

func TestProcessInputThatGoesAstrayIsExplained(t *testing.T) {
	c := processSession(t)
	notes := func(r processResult, want string) { c.expect(strings.Contains(strings.Join(r.Notes, ""), want), r) }
	notes(c.run("python3 -c 'input()'"), "process_start with tty")
	repl := c.start(harness.Args{"command": "python3", "waitMs": 0})
	notes(c.do("process_write", harness.Args{"processId": repl, "input": "6 * 7\n"}), "may need tty")
	reader := c.start(harness.Args{"command": "cat", "tty": true, "waitMs": 0})
	notes(c.do("process_write", harness.Args{"processId": reader, "input": strings.Repeat("x", 1024) + "\n"}), "cuts a line")
	peaksBelow(t, c.server, usualMegabytes)
}

func TestProcessRefusals(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("file", "")
		site.Configure(harness.Args{"blockedCommands": []string{"demo-tool"}})
	})
	for code, refused := range map[string][]harness.Args{
		"COMMAND_BLOCKED": {
			{"command": "touch ran\ndemo-tool"}, {"command": "env demo-tool"}, {"command": "sh", "args": []string{"-c", "demo-tool"}},
			{"command": "sh", "stdin": "demo-tool\n"},
		},
		"INVALID_ARGUMENT": {
			{"command": " "}, {"command": "touch", "args": []string{"ran"}, "shell": true},
			{"command": "touch ran\x00"}, {"command": "touch ran", "env": harness.Args{"A=B": ""}},
		},
		"COMMAND_NOT_FOUND": {{"command": "no-such-program", "shell": false}, {"command": "no-such-program", "shell": false, "stdin": "x"}},
		"NOT_FOUND":         {{"command": "touch ran", "cwd": "nowhere"}},
		"NOT_A_DIRECTORY":   {{"command": "touch ran", "cwd": "file"}},
		"OUTSIDE_WORKSPACE": {{"command": "touch project/ran", "cwd": ".."}},
	} {
		for _, args := range refused {
			r := c.do("process_run", args)
			c.expect(r.Error.Code == code && !c.Exists("ran"), r)
		}
	}
	c.prints("cat <<'END'\ndemo-tool\nEND\necho \"fix demo-tool\"", "demo-tool\nfix demo-tool\n")

	shell := c.start(harness.Args{"command": "bash", "tty": true})
	c.do("process_write", harness.Args{"processId": shell, "input": "echo ", "waitMs": 0})
	c.Must("process_signal", harness.Args{"processId": shell})
	c.do("process_write", harness.Args{"processId": shell, "input": "demo-", "waitMs": 0})
	r := c.do("process_write", harness.Args{"processId": shell, "input": "tool\n"})
	c.expect(r.Error.Code == "COMMAND_BLOCKED", r)
	r = c.do("process_start", harness.Args{"command": "touch ran", "waitFor": "("})
	c.expect(r.Error.Code == "INVALID_ARGUMENT" && !c.Exists("ran"), r)
	r = c.do("process_write", harness.Args{"processId": "p-none", "input": "x"})
	c.expect(r.Status == "unknownProcess", r)

	c.Configure(harness.Args{"workspaces": []harness.Args{{"path": c.Workspace, "readOnly": true}}})
	r = c.run("touch ran")
	c.expect(r.Error.Code == "READ_ONLY", r)
	r = c.do("process_read", harness.Args{"processId": shell, "untilExit": true})
	c.expect(r.Exited, r)
}

func TestProcessLongOutput(t *testing.T) {
	c := processSession(t)

	r := c.run("seq 1 24999; echo 'error: the cause'; seq 25001 50000; exit 1")
	c.expect(r.exitedWith(1) && r.StdoutTruncated && slices.Equal(r.Highlights, []string{"error: the cause"}), r)
	c.expect(strings.HasPrefix(r.Stdout, "1\n2\n") && strings.HasSuffix(r.Stdout, "\n50000\n"), r)
	found := c.do("process_read", harness.Args{"processId": r.ProcessID, "grep": "^(24999|error.*)$"})
	c.expect(found.text() == "24999\nerror: the cause\n", found)
	found = c.do("process_read", harness.Args{"processId": r.ProcessID, "tailLines": 2})
	c.expect(found.text() == "49999\n50000\n" && found.Closed, found)

	r = c.run("yes 0123456789 | head -c 5500000")
	if got := c.readAll(r.ProcessID, 1<<20); got != strings.Repeat("0123456789\n", 500_000) {
		t.Errorf("%d of 5500000 bytes came back", len(got))
	}

	r = c.do("process_run", harness.Args{"command": `python3 -c "print('語' * 5000, end='')"`, "maxStdoutChars": 10})
	c.expect(strings.HasPrefix(r.Stdout, "語") && strings.HasSuffix(r.Stdout, "語") && !strings.ContainsRune(r.Stdout, utf8.RuneError), r)
	if got := c.readAll(r.ProcessID, 1000); got != strings.Repeat("語", 5000) {
		t.Errorf("the pages join to %.50q", got)
	}

	greedy := harness.Args{"command": `head -c 300000 /dev/zero | tee /dev/stderr`, "maxStdoutChars": 1 << 20}
	if size := len(c.Must("process_run", harness.Args{"requests": []harness.Args{greedy, greedy, greedy}}).Text); size > 66_000 || size < 30_000 {
		t.Errorf("the response has %d characters", size)
	}
}

func TestProcessSecretsStayMasked(t *testing.T) {
	c := processSession(t)
	const secret = "k9Qz7Lm2Xw4Rt8Vb"
	c.prints("true", "")
	made := c.run(`mkdir api; printf 'API_TOKEN=%s%s\n' k9Qz7Lm2 Xw4Rt8Vb > api/.env; cat api/.env`)
	placeholder := strings.TrimSpace(strings.TrimPrefix(made.Stdout, "API_TOKEN="))
	c.expect(made.Success && placeholder != secret, made)

	id := c.start(harness.Args{"command": `. api/.env; printf "is ${API_TOKEN:0:9}"; read; echo "${API_TOKEN:9}"`, "waitFor": "is"})
	early := c.do("process_read", harness.Args{"processId": id})
	c.expect(early.text() == "is ", early)
	late := c.do("process_write", harness.Args{"processId": id, "input": "\n", "waitFor": "k9Q"})
	c.expect(!late.Matched && c.readAll(id, 1) == "is "+placeholder+"\n", late)
	guessed := c.do("process_read", harness.Args{"processId": id, "grep": "k9Q"})
	c.expect(len(guessed.Chunks) == 0, guessed)
	written := c.run("echo '" + placeholder + "' > copy")
	c.expect(written.Error.Code != "" && !c.Exists("copy"), written)
}

func TestProcessInteraction(t *testing.T) {
	c := processSession(t)

	repl := c.start(harness.Args{"command": "python3", "tty": true, "waitFor": ">>> $"})
	r := c.do("process_write", harness.Args{"processId": repl, "input": "6 * 7\n"})
	c.expect(r.Status == "accepted" && strings.Contains(r.text(), "42\n") && r.Chunks[0].Stream == "pty", r)
	r = c.do("process_write", harness.Args{"processId": repl, "input": "import time; time.sleep(0.3); print('asleep'); time.sleep(600)\n", "waitFor": "asleep"})
	c.expect(strings.Count(r.text(), "asleep") == 2, r)
	r = c.do("process_write", harness.Args{"processId": repl, "input": "\x03", "waitFor": ">>> $"})
	c.expect(strings.Contains(r.text(), "KeyboardInterrupt") && !r.Exited, r)
	r = c.do("process_write", harness.Args{"processId": repl, "closeStdin": true, "waitMs": 30000})
	c.expect(r.Exited, r)

	shell := c.start(harness.Args{"command": "bash", "args": []string{"--norc"}, "tty": true})
	c.do("process_write", harness.Args{"processId": shell, "input": "sh -c 'echo waiting; sleep 600'\n", "waitFor": "waiting"})
	c.Must("process_signal", harness.Args{"processId": shell})
	r = c.do("process_write", harness.Args{"processId": shell, "input": "echo code $?\n", "waitFor": "code 130"})
	c.expect(r.Matched, r)

	trapping := c.start(harness.Args{"command": "trap 'echo handled; exit 7' INT; echo up; while :; do sleep 0.05; done", "waitFor": "up"})
	c.Must("process_signal", harness.Args{"processId": trapping, "signal": "interrupt"})
	r = c.do("process_read", harness.Args{"processId": trapping, "untilExit": true})
	c.expect(r.exitedWith(7) && r.text() == "up\nhandled\n", r)

	sorter := c.start(harness.Args{"command": "sort", "waitMs": 0})
	c.do("process_write", harness.Args{"processId": sorter, "input": "b\n", "waitMs": 0})
	r = c.do("process_write", harness.Args{"processId": sorter, "input": "a\n", "closeStdin": true, "waitMs": 30000})
	c.expect(r.text() == "a\nb\n" && r.exitedWith(0), r)
	r = c.do("process_write", harness.Args{"processId": sorter, "input": "c\n"})
	c.expect(r.Status == "stdinClosed", r)
}

func TestProcessThatReadsNoInputBlocksNothing(t *testing.T) {
	c := processSession(t)
	id := c.start(harness.Args{"command": "sleep 600", "waitMs": 0})
	write := harness.Args{"processId": id, "input": strings.Repeat("x", 8<<10), "waitMs": 0}
	harness.Eventually(t, "input is refused", func() bool { return c.Call("process_write", write).Code() == "LIMIT_REACHED" })
	c.prints("echo answering", "answering\n")
	r := c.do("process_terminate", harness.Args{"processId": id})
	c.expect(r.WasRunning, r)
	peaksBelow(t, c.server, usualMegabytes)
}

func TestProcessOutputOutlastsTheRouter(t *testing.T) {
	c := processSession(t)
	failed := c.do("process_start", harness.Args{"command": "echo oops >&2; exit 3", "waitMs": 30000})
	c.expect(failed.text() == "oops\n" && failed.exitedWith(3), failed)
	running := c.start(harness.Args{"command": "echo serving; sleep 600", "waitFor": "serving"})
	c.Restart()
	c.Client = c.HTTP()

	r := c.do("process_read", harness.Args{"processId": failed.ProcessID})
	c.expect(r.text() == "oops\n" && r.exitedWith(3) && r.Chunks[0].Stream == "stderr", r)
	r = c.do("process_read", harness.Args{"processId": running})
	c.expect(r.text() == "serving\n" && r.Failure != "", r)
	if list := c.Must("process_list", nil); list.String("processes.0.status") != "lost" || list.Int("total") != 2 {
		t.Errorf("the list is %s", list.Text)
	}
}

func TestProcessPathOfTheLoginShell(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write(site.Home+"/tools/demo-tool", "#!/bin/sh\necho found\n")
		site.Write(site.Home+"/.profile", "PATH=$HOME/tools:$PATH\n")
		site.Shell("chmod +x ~/tools/demo-tool")
		site.Env = append(site.Env, "PATH=/usr/bin:/bin", "SHELL=/bin/bash")
	})
	c.prints("demo-tool", "found\n")
}

func TestProcessPollsDelayNobody(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Configure(harness.Args{"rateLimit": 0}) })
	id := c.start(harness.Args{"command": "cat", "waitMs": 0})
	var polls sync.WaitGroup
	for range 100 {
		polls.Go(func() {
			// Only the write below can end this with a match, so it must get past all of them.
			r := c.do("process_read", harness.Args{"processId": id, "waitFor": "released", "waitMs": 40000})
			c.expect(r.Matched, r)
		})
	}
	c.prints("sleep 0.3; echo served", "served\n")
	c.Must("process_write", harness.Args{"processId": id, "input": "released\n"})
	polls.Wait()
}

func TestProcessOnAnotherMachine(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		remote := harness.BehindPrefix(t)
		remote.Write("far.txt", "far\n")
		site.Attach(remote)
	})
	r := c.do("process_run", harness.Args{"workspace": "far", "command": "cat far.txt -", "stdin": "near\n"})
	c.expect(r.Stdout == "far\nnear\n", r)
	id := c.start(harness.Args{"workspace": "far", "command": "cat"})
	r = c.do("process_write", harness.Args{"processId": id, "input": "hello\n", "waitFor": "hello"})
	c.expect(r.Matched, r)
}

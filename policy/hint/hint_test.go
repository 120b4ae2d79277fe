package hint

import (
	"strings"
	"testing"

	"codehands/policy"
)

func failedRun(command, output string) Run {
	return Run{
		Command: command, Output: output, Failed: true, Cwd: "/home/u/app", Home: "/home/u/.cache/box",
		Scope: policy.Scope{System: policy.Linux, Home: "/home/u", Root: "/home/u/app", Private: []string{"/home/u/.codehands"}},
		Profile: policy.Profile{Mounts: []policy.Mount{
			{Path: "/home/u/.cache/box", Access: policy.Writable}, {Path: "/home/u/app", Access: policy.Writable},
		}},
	}
}

func TestHints(t *testing.T) {
	for _, test := range []struct{ command, output, want string }{
		{"cat", "cat: /home/u/notes.txt: No such file or directory", "/home/u/notes.txt is outside"},
		{"cat", "cat: '../My Code/a': No such file or directory", "/home/u/My Code/a is outside"},
		{"sh", "/bin/bash: line 1: /home/u/x y: Read-only file system", "/home/u/x y is read-only"},
		{"npm i -g x", "npm error EROFS: read-only file system, mkdir '/usr/lib/node_modules/x'", "with npx"},
		{"cat", "cat: /home/u/.cache/box/.ssh/id: No such file or directory", "owner's ~/.ssh/id"},
		{"cat", "cat: /home/u/.codehands/token: No such file or directory", "own state"},
		{"curl", "curl: (7) Failed to connect to 127.0.0.1 port 5432 after 0 ms", "add 5432 to sandbox.hostPorts"},
		{"curl -s http://localhost:8080/", "", "add 8080"},
		{"node", "Error: connect ECONNREFUSED ::1:6379", "add 6379"},
		{"git push", "ssh: Could not resolve hostname example.com", "$HTTPS_PROXY"},
		{"git push", "fatal: could not read Username for 'https://example.com'", "credentials"},
		{"git config a.b c", "error: could not write config file .git/config: Device or resource busy", "git -c"},
		{"npm ci", "> husky\nerror: could not write config file .git/config: Device or resource busy", "core.hooksPath"},
		{"node build", "npm error enoent ENOENT: no such file or directory, mkdir '/usr/lib/node_modules/x'", "sandbox.writable"},

		{"git fetch", "fatal: '/home/u/remote.git' does not appear to be a git repository", "/home/u/remote.git is outside"},
		{"./a.out", "==148==HINT: LeakSanitizer does not work under ptrace (strace, gdb, etc)", "detect_leaks=0"},
		{"gdb -batch -ex run a.out", "warning: ptrace: Operation not permitted", "forbids ptrace"},
		{"git fetch orign", "fatal: 'orign' does not appear to be a git repository", ""},
		{"cat", "cat: missing.txt: No such file or directory", ""},
		{"cat", "/bin/bash: /home/u/app/x: No such file or directory", ""},
		{"sh", "/bin/bash: line 1: frozen/x: Read-only file system", ""},
		{"cat", "cat: /tmp/x: No such file or directory", ""},
		{"cat", "cat: /etc/nothing: No such file or directory", ""},
		{"curl http://localhost:8080/ | grep -q up", "100 bytes received", ""},
		{"go test", "--- FAIL: TestThing", ""},
	} {
		if got := For(failedRun(test.command, test.output)); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%q gave %q, want %q", test.output, got, test.want)
		}
	}
}

func TestOnlyAnEndOfInputWantsInput(t *testing.T) {
	if !WantsInput("EOFError: EOF when reading a line") || WantsInput("connection broken by 'SSLError(SSLEOFError(8, ''))'") {
		t.Error("the two were mixed up")
	}
}

func TestHintsOnMacOS(t *testing.T) {
	for output, want := range map[string]string{"sh: /tmp/a: Operation not permitted": "$TMPDIR", "connect ECONNREFUSED ::1:6379": ""} {
		run := failedRun("demo", output)
		run.Scope.System = policy.MacOS
		if got := For(run); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q gave %q", output, got)
		}
	}
}

func FuzzFor(f *testing.F) {
	f.Add("cat: '../a b': No such file or directory")
	f.Fuzz(func(t *testing.T, output string) {
		if hint := For(failedRun("demo", output)); hint != "" && !strings.HasSuffix(hint, ".") {
			t.Errorf("%q is not a sentence", hint)
		}
	})
}

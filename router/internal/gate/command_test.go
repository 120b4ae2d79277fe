package gate

import (
	"net"
	"slices"
	"strings"
	"testing"

	"codehands/policy"
)

func TestShellOfEachSystem(t *testing.T) {
	for _, test := range []struct {
		system      policy.System
		login, want string
	}{
		{policy.Linux, "/bin/bash", "/bin/bash"},
		{policy.MacOS, "/bin/zsh", "/bin/zsh"},
		{policy.Linux, "/usr/bin/fish", "/bin/sh"},
		{policy.Windows, `C:\Program Files\PowerShell\7\pwsh.exe`, `C:\Program Files\PowerShell\7\pwsh.exe`},
		{policy.Windows, `C:\Windows\System32\cmd.exe`, "powershell.exe"},
	} {
		argv := shellArgv(test.system, test.login, "demo")
		if inUTF8 := strings.Contains(argv[len(argv)-1], "UTF8Encoding"); argv[0] != test.want || inUTF8 != (test.system == policy.Windows) {
			t.Errorf("%s gives %q", test.login, argv)
		}
	}
}

func TestProgramCandidates(t *testing.T) {
	for _, test := range []struct {
		system                policy.System
		name, cwd, path, want string
	}{
		{policy.Linux, "go", "/app", "/bin:tools", "/bin/go /app/tools/go"},
		{policy.Linux, "./run", "/app", "/bin", "/app/run"},
		{policy.Windows, "npm", "C:/app", `C:\node`, "C:/node/npm.exe C:/node/npm.com C:/node/npm.cmd C:/node/npm.bat"},
		{policy.Windows, `bin\x.CMD`, "C:/app", `C:\node;D:\`, "C:/app/bin/x.CMD"},
	} {
		if got := programCandidates(test.system, test.name, test.cwd, test.path); !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%s may be %q", test.name, got)
		}
	}
}

func TestBatchArgumentsStayText(t *testing.T) {
	if !batchWouldInterpret([]string{"C:/npm.CMD", "a&b"}) || batchWouldInterpret([]string{"C:/npm.cmd", "run", "dev"}) || batchWouldInterpret([]string{"C:/node.exe", "a&b"}) {
		t.Error("only a batch file with cmd.exe's syntax in its arguments must bypass the helper")
	}
}

func TestKeystrokes(t *testing.T) {
	got := []string{keystrokes(policy.Linux, "a\n", true), keystrokes(policy.Linux, "a", true), keystrokes(policy.Windows, "a\r\nb\n", true)}
	if want := []string{"a\n\x04", "a\x04\x04", "a\rb\r\x1a\r"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyListedPortsLeadOutOfTheSandbox(t *testing.T) {
	f := newFixture(t)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	w := f.workspace("app")
	l := must(w.confined(t.Context()))
	defer l.release()
	if _, err := w.hostDialer(l)(t.Context(), listener.Addr().(*net.TCPAddr).Port); err == nil {
		t.Error("the relay reached a port that the owner did not list")
	}
}

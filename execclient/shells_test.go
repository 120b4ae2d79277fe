package execclient

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"codehands/policy"
	"codehands/policy/fault"
)

func TestShellsRunCommandsAsTheServerWould(t *testing.T) {
	conn := startServer(t)
	shells := conn.Shells(policy.Env{"PATH": systemPath})
	odd := "it's $(odd) `and`\n\\ * long" + strings.Repeat("é", 40_000)
	for _, script := range []string{`printf %s "$1$ONCE"; pwd; cat`, `seq 100000; printf oops >&2; exit 7`, `true`} {
		command := shell(script, odd)
		command.Dir, command.Env["ONCE"] = tempDir(t), odd
		want := must(conn.Run(t.Context(), command))
		var stdout bytes.Buffer
		got := must(shells.Pipe(t.Context(), command, &stdout, nil))
		if got.ExitCode != want.ExitCode || !bytes.Equal(got.Stderr, want.Stderr) || !bytes.Equal(stdout.Bytes(), want.Stdout) {
			t.Errorf("%s: exit %d, %d bytes and %q", script, got.ExitCode, stdout.Len(), got.Stderr)
		}
	}
	if output := must(shells.Pipe(t.Context(), shell(`echo unwanted; [ -z "$ONCE" ]`), nil, nil)); output.ExitCode != 0 || len(shells.idle) != 1 {
		t.Errorf("a variable stayed behind, or the shell was not reused (%d idle)", len(shells.idle))
	}
	var stdout bytes.Buffer
	if must(shells.Pipe(t.Context(), SystemCommand("echo", "wanted"), &stdout, nil)); stdout.String() != "wanted\n" {
		t.Errorf("after output that nobody wanted: %q", &stdout)
	}
}

func TestAShellThatFailsIsNotReused(t *testing.T) {
	shells := startServer(t).Shells(policy.Env{"PATH": systemPath})
	reader, refusing := io.Pipe()
	check(reader.Close())
	if _, err := shells.Pipe(t.Context(), SystemCommand("yes"), refusing, nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	_, err := shells.Pipe(t.Context(), shell("kill -9 0"), nil, nil)
	wantCode(t, err, fault.ExecutorRestarted)
	_, err = shells.Pipe(t.Context(), SystemCommand("no-such-program"), nil, nil)
	wantCode(t, err, CommandNotFound)
	var stdout bytes.Buffer
	if must(shells.Pipe(t.Context(), SystemCommand("echo", "clean"), &stdout, nil)); stdout.String() != "clean\n" {
		t.Errorf("got %.40q", &stdout)
	}
}

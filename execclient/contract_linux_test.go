package execclient

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"codehands/policy"
)

// box is a sandbox around a throwaway project.
type box struct {
	shared       *Conn
	spec         SandboxSpec
	dir, project string
}

func newBox(t *testing.T) *box {
	t.Helper()
	b := &box{shared: startServer(t), dir: tempDir(t)}
	b.project = b.dir + "/app (it's a copy)"
	for _, dir := range []string{b.project + "/locked", b.dir + "/temp", b.dir + "/private"} {
		check(os.MkdirAll(dir, 0o700))
	}
	check(os.WriteFile(b.dir+"/private/key", []byte("secret"), 0o600))
	b.spec = SandboxSpec{Launcher: b.dir + "/launcher", Bwrap: b.shared.Info.Bwraps()[0], Profile: policy.Profile{
		Temp: b.dir + "/temp",
		Mounts: []policy.Mount{
			{Path: b.project, Access: policy.Writable, Contested: true},
			{Path: b.project + "/locked", Access: policy.Locked, Contested: true},
		},
	}}
	check(b.shared.PrepareLauncher(t.Context(), b.spec.Launcher))
	return b
}

func (b *box) start(t *testing.T) *Conn { return must(b.shared.StartSandbox(t.Context(), b.spec)) }

func TestSandboxSeesOnlyItsProfile(t *testing.T) {
	b := newBox(t)
	inner := b.start(t)
	for script, allowed := range map[string]bool{
		`echo x > "$1/new"`:                true,
		`echo x > /tmp/scratch`:            true,
		`echo x > /dev/shm/codehands-test`: true,
		`echo x > "$1/locked/new"`:         false,
		`mv "$1/locked" "$1/moved"`:        false,
		`echo x > "$1/../beside"`:          false,
		`cat "$1/../private/key"`:          false,
	} {
		if output := must(inner.Run(t.Context(), shell(script, b.project))); (output.ExitCode == 0) != allowed {
			t.Errorf("%s: exit %d, %s", script, output.ExitCode, output.Stderr)
		}
	}
	// A descriptor of a host folder would be a way out.
	if held := must(inner.Run(t.Context(), shell(`for fd in /proc/[0-9]*/fd/*; do [ -d "$fd" ] && readlink "$fd"; done`))).Stdout; len(held) > 0 {
		t.Errorf("folders are held open: %s", held)
	}
	must(os.Stat(b.dir + "/temp/scratch"))
	if _, err := os.Stat("/dev/shm/codehands-test"); err == nil {
		t.Error("/dev/shm is the host's")
	}
	if names := must(os.ReadDir(b.project)); len(names) != 2 {
		t.Errorf("the sandbox left placeholders in the project: %v", names)
	}
}

func TestALauncherThatLeavesAChildBehindFailsAndIsCleanedUp(t *testing.T) {
	b := newBox(t)
	b.spec.Bwrap = b.dir + "/stub"
	stub := `#!/bin/sh
case $* in *exec-server*) exec 3>"` + b.dir + `/lock"; flock 3; setsid sleep 600 & exit 1 ;; esac
exec ` + Quote(b.shared.Info.Bwraps()[0]) + ` "$@"`
	check(os.WriteFile(b.spec.Bwrap, []byte(stub), 0o700))
	if _, err := b.shared.StartSandbox(t.Context(), b.spec); err == nil {
		t.Fatal("it started")
	}
	check(must(b.shared.Run(t.Context(), SystemCommand("flock", "--timeout", "60", b.dir+"/lock", "true"))).Err())
}

// The stub stays where bubblewrap is for an instant: its child forked, and not yet told to go on.
func TestASandboxThatIsStillStartingEndsWithItsClient(t *testing.T) {
	b := newBox(t)
	b.spec.Bwrap = b.dir + "/stub"
	stub := `#!/bin/sh
case $* in *exec-server*) exec 3>"` + b.dir + `/lock"; flock 3; sleep 60 & echo >"` + b.dir + `/forked"; wait ;; esac
exec ` + Quote(b.shared.Info.Bwraps()[0]) + ` "$@"`
	check(os.WriteFile(b.spec.Bwrap, []byte(stub), 0o700))
	observer := startServer(t)
	check(must(observer.Run(t.Context(), SystemCommand("mkfifo", b.dir+"/forked"))).Err())
	go func() { _, _ = b.shared.StartSandbox(t.Context(), b.spec) }()
	must(os.ReadFile(b.dir + "/forked"))
	b.shared.Close() // all that the server sees of a SIGKILL to the router
	if must(observer.Run(t.Context(), SystemCommand("flock", "--timeout", "20", b.dir+"/lock", "true"))).ExitCode != 0 {
		t.Error("the child was left behind")
	}
}

func TestSandboxRefusesAMountThatBecameALink(t *testing.T) {
	b := newBox(t)
	check(os.Remove(b.project + "/locked"))
	check(os.Symlink(b.dir+"/private", b.project+"/locked"))
	if _, err := b.shared.StartSandbox(t.Context(), b.spec); err == nil || !strings.Contains(err.Error(), "became a link") {
		t.Errorf("got %v", err)
	}
}

func TestSandboxReachesTheHostOnlyThroughTheProxyAndOnlyIfAllowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("reached")) }))
	defer server.Close()
	var allow atomic.Bool
	b := newBox(t)
	b.spec.Decide = func(host string, port int) bool {
		return allow.Load() && host+":"+strconv.Itoa(port) == must(url.Parse(server.URL)).Host
	}
	inner := b.start(t)
	reaches := func(exempt string) bool {
		return string(must(inner.Run(t.Context(), SystemCommand("curl", "-s", "--noproxy", exempt, server.URL))).Stdout) == "reached"
	}
	if reaches("*") || reaches("") {
		t.Error("an unlisted server was reached")
	}
	allow.Store(true)
	if reaches("*") || !reaches("") {
		t.Error("an allowed server must be reached through the proxy, and only so")
	}
}

func TestSandboxedProcessesKeepTheirSignalHandlers(t *testing.T) {
	inner := newBox(t).start(t)
	for _, tty := range []bool{false, true} {
		var output transcript
		command := shell(`trap 'echo handled; exit 7' INT; echo ready; while :; do sleep 0.05; done`)
		command.TTY = tty
		process := must(inner.Start(t.Context(), command, output.add))
		output.await(t, "ready")
		if tty {
			check(process.Write(t.Context(), []byte{3}))
		} else {
			check(process.Interrupt(t.Context()))
		}
		output.await(t, "handled")
		if code := must(process.Result()); code != 7 || !inner.Alive() {
			t.Errorf("tty %v: exit %d", tty, code)
		}
	}
}

func TestANestedServerStaysInsideAndEndsAlone(t *testing.T) {
	b := newBox(t)
	inner := b.start(t)
	nested := must(inner.Nested(t.Context(), nil))
	if _, err := nested.ReadFile(t.Context(), b.dir+"/private/key"); err == nil {
		t.Error("it read outside the sandbox")
	}
	nested.Close()
	must(inner.Metadata(t.Context(), b.project))
}

func TestASandboxEndsWithTheSharedServer(t *testing.T) {
	b := newBox(t)
	var output transcript
	process := must(b.start(t).Start(t.Context(), shell(`setsid flock "$1/lock" sh -c 'echo held; sleep 600'`, b.project), output.add))
	output.await(t, "held")
	_, _ = b.shared.Run(t.Context(), shell("kill -9 $PPID"))
	<-process.Closed()
	check(must(startServer(t).Run(t.Context(), SystemCommand("flock", "--timeout", "60", b.project+"/lock", "true"))).Err())
}

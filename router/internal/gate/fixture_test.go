package gate

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"codehands/execclient"
	"codehands/execclient/codex/codextest"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/audit"
	"codehands/router/config"
	"codehands/router/state"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// fixture is a gate on the real executor, in a throwaway home.
type fixture struct {
	*testing.T
	home  string
	state state.Dir
	gate  *Gate
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{T: t, home: must(filepath.EvalSymlinks(t.TempDir()))}
	f.state = state.Dir(f.home + "/.codehands")
	for name, value := range map[string]string{"HOME": f.home, "XDG_CACHE_HOME": "", "XDG_CONFIG_HOME": "", "SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"} {
		t.Setenv(name, value)
	}
	f.write("app/README", "hello\n")
	f.configure(`"workspaces": ["~/app"]`)
	return f
}

func (f *fixture) configure(settings string) {
	binary := must(json.Marshal(codextest.Binary(f)))
	check(state.WriteFile(config.Path(f.state), []byte(`{"codexBinary": `+string(binary)+`, `+settings+`}`)))
}

// open starts a gate, as a start of CodeHands does.
func (f *fixture) open() {
	store, log := must(config.Open(f.state)), must(audit.Open(f.state))
	f.gate = must(New(Options{State: f.state, Config: store, Audit: log, Approvals: approval.NewBoard(store, func() string { return "" })}))
	gate := f.gate
	f.Cleanup(func() {
		gate.Close()
		store.Close()
		check(log.Close())
	})
}

func (f *fixture) begin(caller Caller) *Call {
	if f.gate == nil {
		f.open()
	}
	return f.gate.Begin(caller, "test")
}

func (f *fixture) workspace(name string) *Workspace {
	return must(f.begin(Caller{}).Workspace(f.Context(), name, ""))
}

func (f *fixture) write(path, content string) {
	path = filepath.Join(f.home, path)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o700))
}

func (f *fixture) read(path string) string {
	content, err := os.ReadFile(filepath.Join(f.home, path))
	if err != nil {
		return "missing"
	}
	return string(content)
}

// owner runs a script as the owner would, in the home.
func (f *fixture) owner(script string) {
	f.Helper()
	command := exec.CommandContext(f.Context(), "sh", "-ec", script)
	command.Dir = f.home
	if output, err := command.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v: %s", script, err, output)
	}
}

// inside runs a script in a workspace's sandbox. $OWNER is the owner's home.
func (f *fixture) inside(workspace, script string) execclient.Output {
	w := f.workspace(workspace)
	l := must(w.confined(f.Context()))
	defer l.release()
	check(l.noSandbox)
	return must(l.Run(f.Context(), execclient.Command{Argv: []string{"sh", "-ec", script}, Dir: w.Root(), Env: l.env.With(map[string]string{"OWNER": f.home})}))
}

func (f *fixture) works(workspace string, scripts ...string) {
	f.Helper()
	for _, script := range scripts {
		if err := f.inside(workspace, script).Err(); err != nil {
			f.Errorf("%s: %v", script, err)
		}
	}
}

func (f *fixture) fails(workspace string, scripts ...string) {
	f.Helper()
	for _, script := range scripts {
		if f.inside(workspace, script).ExitCode == 0 {
			f.Errorf("this worked: %s", script)
		}
	}
}

func (f *fixture) wantCode(err error, code fault.Code) {
	f.Helper()
	if !fault.Is(err, code) {
		f.Errorf("got %v, want %s", err, code)
	}
}

// Package harness drives the built codehands binary as its owner and its clients
// would, in a throwaway home. Tests, the benchmark and the soak share it.
//
//	site := harness.New(t)
//	site.Write("a.txt", "hello")
//	site.Start()
//	result := site.HTTP().Call("fs_readFile", harness.Args{"path": "a.txt"})
//	content := result.String("results.0.content")
package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"codehands/router/state"
)

// patience bounds every wait, generously: a slow machine must not fail a test.
const patience = 60 * time.Second

// T is the part of testing.TB that the harness needs. Programs use Main.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// Args is a JSON object: a tool's arguments, or config keys.
type Args = map[string]any

// Site is one owner's machine: a home with a config and one approved workspace.
type Site struct {
	Home      string
	Workspace string
	State     state.Dir
	Port      int
	Env       []string // of every command; append to it before starting one

	t      T
	config Args
	server *Server
}

// New makes a site and starts nothing. Whatever is started is stopped at clean-up.
func New(t T) *Site {
	t.Helper()
	home := must(t, func() (string, error) { return os.MkdirTemp("", "codehands-home") })
	home = must(t, func() (string, error) { return filepath.EvalSymlinks(home) })
	site := &Site{
		Home:      home,
		Workspace: filepath.Join(home, "project"),
		State:     state.Dir(filepath.Join(home, ".codehands")),
		Port:      FreePort(t),
		Env:       append(slices.DeleteFunc(os.Environ(), namesRealHome), "HOME="+home, "USERPROFILE="+home, "LOCALAPPDATA="+home, "APPDATA="+home),
		t:         t,
		config:    Args{},
	}
	t.Cleanup(site.remove)
	site.check(os.Mkdir(site.Workspace, 0o755))
	site.Configure(Args{"workspaces": []string{site.Workspace}, "port": site.Port, "codexBinary": Codex(t).Binary})
	return site
}

func namesRealHome(variable string) bool {
	return strings.HasPrefix(variable, "XDG_") || strings.HasPrefix(variable, "CODEHANDS_") || strings.HasPrefix(variable, "CODEX_")
}

func (s *Site) remove() {
	s.Stop()
	// Go's module cache is read-only, folders included.
	_ = filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(s.Home)
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t T) int {
	listener := must(t, func() (net.Listener, error) {
		return new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	})
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Configure sets config keys, keeping those set before, and saves the file. A nil value removes its key.
func (s *Site) Configure(keys Args) {
	s.t.Helper()
	maps.Copy(s.config, keys)
	maps.DeleteFunc(s.config, func(_ string, value any) bool { return value == nil })
	encoded, err := json.MarshalIndent(s.config, "", "  ")
	s.check(err)
	s.check(state.WriteFile(s.State.Path("config.json"), encoded))
}

// Path makes a workspace-relative path absolute.
func (s *Site) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Workspace, name)
}

// Write saves a file as the owner would, making its folders.
func (s *Site) Write(name, content string) {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
	s.check(os.WriteFile(s.Path(name), []byte(content), 0o644))
}

// Read returns a file's content.
func (s *Site) Read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.Path(name))
	s.check(err)
	return string(content)
}

// Exists reports whether there is a file, folder or link of that name.
func (s *Site) Exists(name string) bool {
	_, err := os.Lstat(s.Path(name))
	return err == nil
}

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Command prepares `codehands args…` in the site's home.
func (s *Site) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	command := exec.CommandContext(context.Background(), Binary(s.t), args...)
	command.Dir, command.Env = s.Home, s.Env
	return command
}

// Run runs `codehands args…` to its end, whatever its exit code.
func (s *Site) Run(args ...string) Output {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	command := s.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	s.check(command.Start())
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	err := command.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		s.check(err)
	}
	return Output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// MustRun runs `codehands args…`, requires success and returns its stdout.
func (s *Site) MustRun(args ...string) string {
	s.t.Helper()
	output := s.Run(args...)
	if output.ExitCode != 0 {
		s.t.Fatalf("codehands %s: exit %d\n%s%s", strings.Join(args, " "), output.ExitCode, output.Stdout, output.Stderr)
	}
	return output.Stdout
}

// Shell runs a script in the workspace as the owner, outside CodeHands, and returns its output.
func (s *Site) Shell(script string) string {
	s.t.Helper()
	command := exec.CommandContext(context.Background(), "sh", "-ec", script)
	command.Dir, command.Env = s.Workspace, s.Env
	output, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// InitGit gives the owner a git identity and commits the workspace as it is.
func (s *Site) InitGit() {
	s.t.Helper()
	s.Shell(`git config --global user.name Owner; git config --global user.email owner@example.com
		git init -q -b main; git add -A; git commit -q --allow-empty -m "First commit"`)
}

// Token returns the owner's bearer token.
func (s *Site) Token() string {
	s.t.Helper()
	return strings.TrimSpace(s.MustRun("token"))
}

// Eventually waits until done reports true, and fails if it never does.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	pause := time.Millisecond
	for deadline := time.Now().Add(patience); !done(); pause = min(pause+pause/8, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

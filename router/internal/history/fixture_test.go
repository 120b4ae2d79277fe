package history

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if root := os.Getenv(victimVariable); root != "" {
		runUntilKilled(root)
	}
	goleak.VerifyTestMain(m)
}

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// access is one of the ways in which a tree is reached.
type access string

const (
	watched access = "watched"
	scanned access = "scanned"
	remote  access = "remote"
)

func eachAccess(t *testing.T, test func(*testing.T, *fixture)) {
	for _, way := range []access{watched, scanned, remote} {
		t.Run(string(way), func(t *testing.T) { test(t, newFixture(t, way, DefaultLimits())) })
	}
}

// fixture is a throwaway workspace and its history, which opens on first use.
type fixture struct {
	t           failer
	way         access
	limits      Limits
	root, store string
	wrap        func(Tree) Tree
	local       *Local
	open        *History
}

func newFixture(t failer, way access, limits Limits) *fixture {
	base, err := os.MkdirTemp("", "history")
	must(t, err)
	base, err = filepath.EvalSymlinks(base)
	must(t, err)
	f := &fixture{t: t, way: way, limits: limits, root: filepath.Join(base, "my project"), store: filepath.Join(base, "store")}
	must(t, os.Mkdir(f.root, 0o755))
	t.Cleanup(func() {
		f.close()
		must(t, os.RemoveAll(base))
	})
	return f
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (f *fixture) history() *History {
	if f.open != nil {
		return f.open
	}
	f.local = NewLocal(f.root, Forbidden{"state"})
	var tree Tree = f.local
	switch f.way {
	case scanned:
		must(f.t, f.local.Close())
	case remote:
		tree = Remote{Shell: f.shell, Forbidden: Forbidden{"state"}}
	case watched:
	}
	if f.wrap != nil {
		tree = f.wrap(tree)
	}
	var err error
	f.open, err = Open(f.store, tree, f.limits)
	must(f.t, err)
	return f.open
}

// close records nothing more, so to the store it is the same as a crash.
func (f *fixture) close() {
	if f.open != nil {
		must(f.t, f.open.Close())
		must(f.t, f.local.Close())
		f.open = nil
	}
}

func (f *fixture) shell(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) error {
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = f.root, stdin, stdout, os.Stderr
	return command.Run()
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

// sh runs a script as the owner would, outside any step.
func (f *fixture) sh(script string) {
	f.t.Helper()
	must(f.t, f.shell(context.Background(), []string{"sh", "-ec", script}, nil, os.Stderr))
}

func (f *fixture) begin(summary string) *Command {
	f.t.Helper()
	command, err := f.history().BeginCommand(context.Background(), NewStep("process_run"), summary)
	must(f.t, err)
	return command
}

// end returns the changed files, as "added a.txt".
func (f *fixture) end(command *Command) []string {
	f.t.Helper()
	report, err := command.End()
	must(f.t, err)
	return spell(report.Files)
}

func spell(files []FileChange) []string {
	var spelled []string
	for _, file := range files {
		spelled = append(spelled, file.Change+" "+file.Path)
	}
	return spelled
}

func (f *fixture) command(script string) []string {
	f.t.Helper()
	command := f.begin(script)
	f.sh(script)
	return f.end(command)
}

func (f *fixture) edit(change func(), paths ...string) {
	f.t.Helper()
	edit, err := f.history().BeginEdit(context.Background(), NewStep("fs_writeFile"), "write", paths)
	must(f.t, err)
	change()
	must(f.t, edit.End())
}

func (f *fixture) write(name, content string) {
	f.t.Helper()
	f.edit(func() {
		must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		must(f.t, os.WriteFile(f.path(name), []byte(content), 0o644))
	}, name)
}

func allowAll(string) error { return nil }

func (f *fixture) undo(request Request) Outcome {
	f.t.Helper()
	if request.Allow == nil {
		request.Allow = allowAll
	}
	outcome, err := f.history().Undo(context.Background(), request)
	must(f.t, err)
	return outcome
}

func skippedPaths(skipped []Skipped) []string {
	var paths []string
	for _, one := range skipped {
		paths = append(paths, one.Path)
	}
	return paths
}

func (f *fixture) steps() []Summary {
	f.t.Helper()
	var steps []Summary
	must(f.t, f.history().List(context.Background(), 1000, func(step Summary) { steps = append(steps, step) }))
	return steps
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	must(f.t, err)
	return string(content)
}

// snapshot maps each path to its kind, mode and content.
type snapshot map[string]string

func (s snapshot) isFolder(name string) bool { return name == "." || strings.HasPrefix(s[name], "d") }

func (f *fixture) snapshot() snapshot {
	f.t.Helper()
	found := snapshot{}
	must(f.t, filepath.Walk(f.root, func(path string, info fs.FileInfo, err error) error {
		name, inside := strings.CutPrefix(path, f.root+"/")
		switch {
		case err != nil || !inside:
		case info.Mode().IsRegular():
			found[name] = fmt.Sprintf("%v %q", info.Mode(), f.read(name))
		case info.IsDir():
			found[name] = info.Mode().String()
		default:
			target, _ := os.Readlink(path)
			found[name] = "-> " + target
		}
		return err
	}))
	return found
}

// LastStep returns the number of the newest step, or 0.
func (h *History) LastStep() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.lastStep
}

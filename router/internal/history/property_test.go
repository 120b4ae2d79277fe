package history

import (
	"context"
	"flag"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// world checks a history against whole snapshots of the tree.
type world struct {
	*fixture
	steps []transition // step n is at n-1
}

type transition struct{ before, after snapshot }

func drawPath(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "-c d\n\xff"}), 1, 3).Draw(t, "path"), "/")
}

// drawMutation returns a change to the tree and the paths that it names. The
// change may be impossible, as a tool's may be.
func (w *world) drawMutation(t *rapid.T) (func(), []string) {
	name, other := drawPath(t), drawPath(t)
	text := rapid.SampledFrom([]string{"", "one", "two", "\x00\xff\r\n", strings.Repeat("long", 40_000)}).Draw(t, "text")
	mode := rapid.SampledFrom([]os.FileMode{0o700, 0o755, 0o775}).Draw(t, "mode")
	kind := rapid.IntRange(0, 7).Draw(t, "mutation")
	file := w.path(name)
	mutate := func() {
		now := w.snapshot()
		isLink := func(name string) bool { return strings.HasPrefix(now[name], "->") }
		if slices.ContainsFunc(slices.Concat(ancestors(name), ancestors(other)), isLink) || isLink(name) && kind < 4 {
			return
		}
		switch kind {
		case 0, 1:
			_ = os.MkdirAll(filepath.Dir(file), 0o755)
			_ = os.WriteFile(file, []byte(text), 0o644)
		case 2:
			_ = os.MkdirAll(file, mode)
		case 3:
			_ = os.Chmod(file, mode)
		case 4:
			_ = os.RemoveAll(file)
		case 5:
			_ = os.RemoveAll(file)
			_ = os.Symlink(other, file)
		default:
			_ = os.Rename(file, w.path(other))
		}
	}
	if kind > 5 {
		return mutate, []string{name, other}
	}
	return mutate, []string{name}
}

// step expects a new step exactly when act changes the tree.
func (w *world) step(act func()) {
	before := w.snapshot()
	act()
	if after := w.snapshot(); !maps.Equal(before, after) {
		w.steps = append(w.steps, transition{before, after})
	}
	same(w.t, "the newest step", w.history().LastStep(), len(w.steps))
}

// expectedUndo restores each path that is as the step left it, unless its folder
// is gone or it is a folder that would not be empty.
func expectedUndo(now snapshot, step transition) snapshot {
	want := maps.Clone(now)
	names := slices.Sorted(maps.Keys(step.before))
	names = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(step.after)))))
	for _, name := range names {
		if now[name] == step.after[name] && (step.before[name] == "" || want.isFolder(path.Dir(name))) {
			want[name] = step.before[name]
		}
	}
	for _, name := range slices.Backward(names) {
		if now.isFolder(name) && !want.isFolder(name) {
			for child, state := range want {
				if state != "" && path.Dir(child) == name {
					want[name] = now[name]
				}
			}
		}
	}
	maps.DeleteFunc(want, func(_, state string) bool { return state == "" })
	return want
}

func (w *world) undoAndNote(request Request) Outcome {
	before := w.snapshot()
	request.DryRun = true
	forecast := w.undo(request)
	same(w.t, "the tree after a dry run", w.snapshot(), before)
	request.DryRun = false
	outcome := w.undo(request)
	same(w.t, "what a dry run foresaw", []any{forecast.Restored, forecast.Conflicts}, []any{outcome.Restored, outcome.Conflicts})
	if outcome.Step != 0 {
		w.steps = append(w.steps, transition{before, w.snapshot()})
	}
	return outcome
}

func (w *world) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"tool": func(t *rapid.T) {
			mutate, paths := w.drawMutation(t)
			w.step(func() { w.edit(mutate, paths...) })
		},
		"command": func(t *rapid.T) {
			w.step(func() {
				command := w.begin("command")
				for range rapid.IntRange(1, 4).Draw(t, "mutations") {
					mutate, _ := w.drawMutation(t)
					mutate()
				}
				w.end(command)
			})
		},
		"tool during a command": func(t *rapid.T) {
			mutate, paths := w.drawMutation(t)
			w.step(func() {
				command := w.begin("idle")
				w.edit(mutate, paths...)
				same(t, "the command's changes", w.end(command), nil)
			})
		},
		"crash during a tool": func(t *rapid.T) {
			mutate, paths := w.drawMutation(t)
			w.step(func() {
				_, err := w.history().BeginEdit(context.Background(), NewStep("fs_writeFile"), "write", paths)
				must(t, err)
				mutate()
				w.close()
				w.fixture.steps()
			})
		},
		"compact": func(t *rapid.T) { must(t, w.history().compact()) },
		"undo": func(t *rapid.T) {
			if len(w.steps) == 0 {
				t.Skip("no step yet")
			}
			number, before := rapid.IntRange(1, len(w.steps)).Draw(t, "step"), w.snapshot()
			outcome := w.undoAndNote(Request{Step: number})
			same(t, "the tree after an undo", w.snapshot(), expectedUndo(before, w.steps[number-1]))
			if outcome.Step != 0 && rapid.Bool().Draw(t, "redo") {
				w.undoAndNote(Request{Step: outcome.Step})
				same(t, "the tree after undoing the undo", w.snapshot(), before)
			}
		},
	}
}

func checkWorlds(t *testing.T, property func(*rapid.T, *world)) {
	for way, checks := range map[access]string{watched: "25", scanned: "10", remote: "2"} {
		t.Run(string(way), func(t *testing.T) {
			setDefaultFlag(t, "rapid.checks", checks)
			rapid.Check(t, func(t *rapid.T) {
				w := &world{fixture: newFixture(t, way, DefaultLimits())}
				w.sh("mkdir -p a/a b; echo 1 > a/b; echo 2 > a/a/a; ln -s ../a b/a")
				property(t, w)
			})
		})
	}
}

// setDefaultFlag leaves alone a flag that was given on the command line.
func setDefaultFlag(t *testing.T, name, value string) {
	if option := flag.Lookup(name); option.Value.String() == option.DefValue {
		must(t, option.Value.Set(value))
		t.Cleanup(func() { must(t, option.Value.Set(option.DefValue)) })
	}
}

func TestUndoRestoresExactlyWhatNobodyChangedSince(t *testing.T) {
	checkWorlds(t, func(t *rapid.T, w *world) {
		actions := w.actions()
		actions["owner"] = func(t *rapid.T) {
			mutate, _ := w.drawMutation(t)
			mutate()
		}
		t.Repeat(actions)
	})
}

func TestUndoThroughReturnsToThatMoment(t *testing.T) {
	checkWorlds(t, func(t *rapid.T, w *world) {
		t.Repeat(w.actions())
		if len(w.steps) > 0 {
			number := rapid.IntRange(1, len(w.steps)).Draw(t, "through")
			outcome := w.undoAndNote(Request{Step: number, Through: true})
			same(t, "conflicts", outcome.Conflicts, []Skipped{})
			same(t, "the tree", w.snapshot(), w.steps[number-1].before)
		}
	})
}

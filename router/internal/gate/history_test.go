package gate

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"codehands/policy"
	"codehands/router/internal/history"
	"codehands/router/state"
)

func TestHistoryStaysOutOfAStateFolderInTheWorkspace(t *testing.T) {
	f := newFixture(t)
	f.state = state.Dir(f.home + "/app/var/state")
	f.configure(`"workspaces": ["~/app"]`)
	w := f.workspace("app")
	run := must(w.trackCommand(t.Context(), "command"))
	f.write("app/var/state/private", "x")
	f.write("app/var/public", "x")
	if got := fmt.Sprint(run.finish().Files); got != "[{var/public added}]" {
		t.Errorf("changed files: %s", got)
	}
}

func TestUndoObeysAWorkspaceThatBecameReadOnly(t *testing.T) {
	f := newFixture(t)
	f.write("app/lib/a", "old")
	check(f.workspace("app").Change(t.Context(), []string{"lib/a"}, func(files []*File) error {
		files[0].Set([]byte("new"))
		return nil
	}))
	f.configure(`"workspaces": ["~/app", {"path": "~/app/lib", "readOnly": true}]`)
	outcome := must(f.workspace("app").Undo(t.Context(), history.Request{}))
	if len(outcome.NotCovered) != 1 || f.read("app/lib/a") != "new" {
		t.Errorf("got %+v", outcome)
	}
}

func TestALargeFileMustBeReadWholeAndUntouched(t *testing.T) {
	f := newFixture(t)
	f.write("app/large", strings.Repeat("x", wholeReadBytes+1))
	w := f.workspace("app")
	file := must(w.Open(t.Context(), "large"))
	file.Close()
	overwrite := func() error {
		return w.Change(t.Context(), []string{"large"}, func(files []*File) error { return w.CheckOverwrite(t.Context(), files[0], false) })
	}
	w.NoteRead(file, 0, wholeReadBytes)
	f.wantCode(overwrite(), FileChanged)
	w.NoteRead(file, wholeReadBytes, file.Size)
	check(overwrite())
	w.NoteRead(file, 0, file.Size)
	check(os.Chtimes(file.Path.String(), time.Time{}, time.Now().Add(time.Hour)))
	f.wantCode(overwrite(), FileChanged)
}

func TestOnlyTheLatestReadsAreRemembered(t *testing.T) {
	w := newFixture(t).workspace("app")
	path := func(i int) policy.Path {
		return must(w.scope.Check(fmt.Sprint(i), policy.Read, func(string) (*policy.Link, error) { return nil, nil }))
	}
	for i := range 2*maxReadings + 1 {
		w.NoteRead(&Reader{Path: path(i)}, 0, 0)
	}
	_, oldest := w.reading(path(0))
	_, recent := w.reading(path(maxReadings))
	if oldest || !recent {
		t.Errorf("remembers the oldest: %t; a recent one: %t", oldest, recent)
	}
}

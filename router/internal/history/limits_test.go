package history

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"codehands/policy/fault"
)

func (f *fixture) storeSize() (size int64) {
	files, err := os.ReadDir(f.store)
	must(f.t, err)
	for _, file := range files {
		info, err := file.Info()
		must(f.t, err)
		size += info.Size()
	}
	return size
}

func TestStorageIsBoundedBySize(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.limits.StepBytes = 1 << 20
	f.sh("seq 1000 > untouched")
	original := f.read("untouched")
	f.command("true")
	var previous, last string
	for range 100 {
		previous, last = last, strings.Repeat(rand.Text(), 4000)
		f.write("a", last)
		f.history().background.Wait()
		if size := f.storeSize(); size > 2*f.limits.StepBytes {
			t.Fatalf("the store holds %d bytes", size)
		}
	}
	f.close()
	f.command("rm untouched")
	same(t, "the newest step", f.steps()[0].Step, 101)
	f.undo(Request{Step: 100, Through: true})
	same(t, "files", []string{f.read("a"), f.read("untouched")}, []string{previous, original})
}

func TestStorageIsBoundedByCountAndAge(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.limits.Steps = 4
	for i := range 6 {
		f.write("a", fmt.Sprint(i))
		f.history().background.Wait()
	}
	same(t, "steps", len(f.steps()), 4)
	_, err := f.history().Undo(t.Context(), Request{Step: 2})
	same(t, "the error", err.Error(), "there is no step 2: this workspace's history has steps 3 to 6; choose one of those")

	f.close()
	f.limits.Age = time.Nanosecond
	f.history().background.Wait()
	same(t, "steps", len(f.steps()), 0)
	f.close()
	same(t, "the last number", f.history().LastStep(), 6)
	same(t, "abandoned", Abandoned(filepath.Dir(f.store), time.Hour), nil)
	same(t, "abandoned", Abandoned(filepath.Dir(f.store), 0), []string{"store"})
}

func TestAnEditTooLargeToSaveIsRefused(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.limits.EditBytes, f.limits.EditEntries = 10, 3
	f.sh("mkdir few many; touch few/1 few/2 many/1 many/2 many/3; printf 0123456789 > fits; printf 0123456789x > large")
	f.edit(func() {}, "few")
	f.edit(func() {}, "fits")
	for _, path := range []string{"many", "large"} {
		_, err := f.history().BeginEdit(t.Context(), NewStep("fs_remove"), path, []string{path})
		same(t, path, fault.Is(err, fault.TooLarge), true)
	}
}

func TestATreeBeyondItsLimits(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.limits.TreeBytes, f.limits.TreeEntries = 10, 3
	f.sh("printf 0123456789 > a; printf x > b")
	f.command("rm a b")
	same(t, "not covered", skippedPaths(f.undo(Request{}).NotCovered), []string{"b"})

	f.sh("mkdir -p bulk/more; touch bulk/1 bulk/2")
	_, err := f.history().BeginCommand(t.Context(), NewStep("process_run"), "true")
	same(t, "refused", fault.Is(err, fault.LimitReached), true)
	f.write(".gitignore", "bulk")
	f.command("true")
}

func TestAnEndlessListingFromAnotherMachineIsRefused(t *testing.T) {
	machine := Remote{Shell: func(_ context.Context, _ []string, _ io.Reader, stdout io.Writer) error {
		_, err := stdout.Write(make([]byte, maxListingBytes+1))
		return err
	}}
	if _, err := machine.List(t.Context(), []string{"."}); err == nil || !strings.Contains(err.Error(), ".gitignore") {
		t.Errorf("got %v", err)
	}
}

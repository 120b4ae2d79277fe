package history

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestConcurrentCommandsKeepTheirOwnChanges(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		slow := f.begin("slow")
		f.sh("echo 1 > early")
		quick := f.begin("quick")
		f.sh("echo 1 > quick")
		same(t, "the quick command", f.end(quick), []string{"added quick"})
		f.write("early", "2")
		f.sh("echo 3 > early; echo 1 > late")
		same(t, "the slow command", f.end(slow), []string{"added early", "added late"})

		same(t, "conflicts", skippedPaths(f.undo(Request{Step: 1}).Conflicts), []string{"early"})
		same(t, "the edit between the command's two writes", f.read("early"), "2")
		f.undo(Request{Step: 1, Through: true})
		same(t, "the tree", f.snapshot(), snapshot{})
	})
}

func TestChangesAreUnattributedOnlyWhileAJobRuns(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		job := f.begin("serve")
		release := job.Detach()
		f.end(job)
		f.sh("touch during")
		release()
		f.sh("touch after")
		same(t, "the next command", f.command("true"), nil)
		steps := f.steps()
		same(t, "steps", []any{len(steps), steps[0].Tool, spell(steps[0].Files)}, []any{1, Unattributed, []string{"added during"}})
	})
}

func TestManyWritersAndCommandsAtOnce(t *testing.T) {
	limits := DefaultLimits()
	limits.StepBytes = 1 << 20 // so that compaction runs among them
	f := newFixture(t, watched, limits)
	f.sh("mkdir src; for i in 0 1 2 3; do echo old > src/$i; done")
	before := f.snapshot()
	f.history()
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for round := range 100 {
				f.write(fmt.Sprint("src/", worker), strings.Repeat(fmt.Sprint(round), 500))
			}
		})
		workers.Go(func() {
			for range 50 {
				same(t, "an idle command's changes", f.end(f.begin("idle")), nil)
			}
		})
	}
	workers.Wait()
	same(t, "steps", len(f.steps()), 400)
	f.undo(Request{Step: 1, Through: true})
	same(t, "the tree", f.snapshot(), before)
}

// spy lets a test act between history's calls to a tree.
type spy struct {
	*Local
	onList func(folders []string)
	onRead func()
}

func (f *fixture) spyOn(s *spy) {
	f.wrap = func(Tree) Tree {
		s.Local = f.local
		return s
	}
}

func (s *spy) List(ctx context.Context, folders []string) ([]Listing, error) {
	if s.onList != nil {
		s.onList(folders)
	}
	return s.Local.List(ctx, folders)
}

func (s *spy) Read(ctx context.Context, files []Info, each func(int, int64, io.Reader) error) error {
	if s.onRead != nil && len(files) > 0 {
		defer s.onRead()
	}
	return s.Local.Read(ctx, files, each)
}

func TestTheFirstCheckpointDelaysNoWrite(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf old > a")
	proceed := make(chan struct{})
	f.spyOn(&spy{onList: func([]string) { <-proceed }})
	f.write("a", "new")
	same(t, "steps", len(f.steps()), 1)

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.history().BeginCommand(impatient, NewStep("process_run"), "rm a"); err == nil {
		t.Fatal("a command began before the checkpoint")
	}
	close(proceed)
	f.undo(Request{})
	same(t, "a", f.read("a"), "old")
}

func TestASaveDuringAnUndoIsKept(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	watching := &spy{}
	f.spyOn(watching)
	f.command("printf model > a")
	watching.onRead = sync.OnceFunc(func() { f.sh("printf 'the owner' > a") })
	same(t, "conflicts", skippedPaths(f.undo(Request{}).Conflicts), []string{"a"})
	same(t, "a", f.read("a"), "the owner")
}

// caseless answers for "a" with "A" if there is no "a", as macOS and Windows do.
type caseless struct{ *Local }

func (c caseless) Stat(ctx context.Context, paths []string) ([]Info, error) {
	infos, err := c.Local.Stat(ctx, paths)
	for i, info := range infos {
		if info.Kind == Absent {
			other, _ := c.Local.Stat(ctx, []string{strings.ToUpper(info.Path)})
			infos[i] = other[0]
			infos[i].Path = info.Path
		}
	}
	return infos, err
}

func (c caseless) Read(_ context.Context, files []Info, each func(int, int64, io.Reader) error) error {
	for i := range files {
		if err := each(i, 4, strings.NewReader("text")); err != nil {
			return err
		}
	}
	return nil
}

func TestARenameOfCaseAloneIsUndone(t *testing.T) {
	f := newFixture(t, scanned, DefaultLimits())
	f.wrap = func(Tree) Tree { return caseless{f.local} }
	must(t, os.WriteFile(f.path("a"), []byte("text"), 0o644))
	before := f.snapshot()
	f.command("mv a A")
	f.undo(Request{})
	same(t, "the tree", f.snapshot(), before)
}

package history

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"codehands/policy/fault"
)

const victimVariable = "HISTORY_TEST_VICTIM"

type panicking struct{}

func (panicking) Helper()                           {}
func (panicking) Cleanup(func())                    {}
func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// runUntilKilled edits, runs, undoes and compacts without end.
func runUntilKilled(root string) {
	f := &fixture{t: panicking{}, way: watched, limits: DefaultLimits(), root: root, store: filepath.Join(root, "..", "store")}
	f.end(f.begin("wait for the checkpoint"))
	fmt.Println("ready")
	for round := rand.IntN(1000); ; round++ {
		f.write(fmt.Sprintf("src/%d", round%8), strings.Repeat(fmt.Sprint(round), 30_000))
		command := f.begin("remove")
		must(f.t, os.RemoveAll(f.path("src")))
		f.end(command)
		f.undo(Request{})
		if round%4 == 0 {
			must(f.t, f.history().compact())
		}
	}
}

func TestEveryFileSurvivesSIGKILL(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("mkdir src; for i in 0 1 2 3 4 5 6 7 8 9; do seq $i 9000 > src/$i; done")
	original := f.snapshot()
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		first := f.history().LastStep() + 1
		f.close()
		victim := exec.Command(os.Args[0])
		victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+f.root), os.Stderr
		output, err := victim.StdoutPipe()
		must(t, err)
		must(t, victim.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		must(t, err)
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		must(t, victim.Process.Kill())
		same(t, "the victim's end", victim.Wait().Error(), "signal: killed")

		for _, step := range f.steps() {
			if step.Step >= first {
				same(t, "conflicts", f.undo(Request{Step: step.Step}).Conflicts, []Skipped{})
			}
		}
		same(t, "the tree", f.snapshot(), original)
	}
}

func TestACommandCutOffByACrashIsUndoneOnlyByNumber(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("echo kept > a")
		f.begin("rm a")
		f.sh("rm a")
		f.close()
		step := f.steps()[0]
		same(t, "the step", []any{step.Tool, step.Summary, step.Interrupted}, []any{Unattributed, "during or after `rm a`", true})
		_, err := f.history().Undo(t.Context(), Request{})
		same(t, "the code", fault.From(err).Code, fault.NotFound)
		f.undo(Request{Step: step.Step})
		same(t, "a", f.read("a"), "kept\n")
	})
}

func TestAFileWrittenLongAfterACrashMayBeTheOwners(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	step := NewStep("fs_writeFile")
	step.time = step.time.Add(-time.Hour)
	_, err := f.history().BeginEdit(t.Context(), step, "a", []string{"a"})
	must(t, err)
	f.close()
	f.sh("echo owner > a")
	same(t, "the tool", f.steps()[0].Tool, Unattributed)
}

func TestATornJournalKeepsItsWholeRecords(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf one > a")
	f.write("a", "two")
	f.close()
	file, err := os.OpenFile(filepath.Join(f.store, journalName), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteString("\x40\x00\x00\x00half a record")
	must(t, err)
	must(t, file.Close())
	f.write("a", "three")
	f.close()
	f.undo(Request{Step: 1, Through: true})
	same(t, "a", f.read("a"), "one")
}

func TestADamagedCopyIsNeverRestored(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf one > a")
	f.command("printf two > a")
	f.close()
	must(t, os.WriteFile(filepath.Join(f.store, "00000001.pack"), []byte("bad"), 0o600))
	same(t, "not covered", f.undo(Request{}).NotCovered, []Skipped{{"a", "its saved copy is damaged"}})
	same(t, "a", f.read("a"), "two")
}

func TestAnotherFormatIsRefusedAndKept(t *testing.T) {
	store := t.TempDir()
	path := filepath.Join(store, journalName)
	must(t, os.WriteFile(path, []byte("codehands history 2\nlater"), 0o600))
	if _, err := Open(store, nil, DefaultLimits()); !strings.Contains(fmt.Sprint(err), "upgrade CodeHands") {
		t.Fatalf("got %v", err)
	}
	kept, err := os.ReadFile(path)
	must(t, err)
	same(t, "the journal", string(kept), "codehands history 2\nlater")
}

// failWrites makes every write to the store fail, as on a full disk, until the
// function that it returns is called.
func (f *fixture) failWrites() (mend func()) {
	h := f.history()
	h.mu.Lock()
	defer h.mu.Unlock()
	files := []**os.File{&h.log.file, &h.blobs.head.file}
	var writable []*os.File
	for _, file := range files {
		readOnly, err := os.Open((*file).Name())
		must(f.t, err)
		writable, *file = append(writable, *file), readOnly
	}
	return func() {
		for i, file := range files {
			must(f.t, (*file).Close())
			*file = writable[i]
		}
	}
}

func TestNothingStartsWithoutItsCheckpoint(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf one > a")
	f.command("printf two > a")
	mend := f.failWrites()
	ctx, h := context.Background(), f.history()
	_, editErr := h.BeginEdit(ctx, NewStep("fs_writeFile"), "write", []string{"a"})
	_, commandErr := h.BeginCommand(ctx, NewStep("process_run"), "rm a")
	_, undoErr := h.Undo(ctx, Request{Allow: allowAll})
	for _, err := range []error{editErr, commandErr, undoErr} {
		same(t, "the code", fault.From(err).Code, CheckpointFailed)
	}
	same(t, "a", f.read("a"), "two")
	same(t, "steps", len(f.steps()), 1)
	mend()
	f.undo(Request{})
	same(t, "a", f.read("a"), "one")
}

func TestChangesMadeAsTheDiskFillsAreRecordedLater(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf a > a; printf b > b; printf c > c")
	original := f.snapshot()
	command := f.begin("command")
	edit, err := f.history().BeginEdit(t.Context(), NewStep("fs_writeFile"), "write", []string{"c"})
	must(t, err)
	mend := f.failWrites()
	f.sh("rm a; printf new > b; printf newer > c")
	if _, err := command.End(); err == nil || edit.End() == nil {
		t.Fatal("a failure to record went unreported")
	}
	mend()
	for _, step := range f.steps() {
		f.undo(Request{Step: step.Step})
	}
	same(t, "the tree", f.snapshot(), original)
}

func FuzzJournal(f *testing.F) {
	seed := newFixture(f, watched, DefaultLimits())
	seed.write("a/b", "text")
	seed.command("rm -r a")
	seed.close()
	journal, err := os.ReadFile(filepath.Join(seed.store, journalName))
	must(f, err)
	for start := len(journalFormat); start < len(journal); start += frameSize + int(journal[start]) {
		f.Add(journal[start+frameSize : start+frameSize+int(journal[start])])
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		log := newLedger(nil)
		log.apply(span{1, 1}, &decoder{rest: record})
		reader := &decoder{rest: record}
		if changes := reader.list((*decoder).change); reader.err == nil {
			var again encoder
			again.list(changes, (*encoder).change)
			same(t, "changes", fmt.Sprint((&decoder{rest: again}).list((*decoder).change)), fmt.Sprint(changes))
		}
	})
}

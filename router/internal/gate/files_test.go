package gate

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"codehands/execclient"
	"codehands/policy/fault"
)

func (f *fixture) want(path, content string) {
	f.Helper()
	if got := f.read(path); got != content {
		f.Errorf("%s holds %.40q, want %.40q", path, got, content)
	}
}

func TestAChangeThatFailsHalfWayIsRolledBack(t *testing.T) {
	f := newFixture(t)
	f.write("app/second", "2")
	err := f.workspace("app").Change(t.Context(), []string{"README", "new/deep/file", "blocked/file", "second"}, func(files []*File) error {
		for _, file := range files[:3] {
			file.Set([]byte("changed"))
		}
		files[3].Delete()
		f.write("app/blocked", "a file where a folder must go")
		return nil
	})
	f.wantCode(err, fault.NotADirectory)
	f.want("app/README", "hello\n")
	f.want("app/second", "2")
	if _, err := os.Stat(f.home + "/app/new"); err == nil {
		t.Error("a new folder was left behind")
	}
}

func TestALinkSwappedInAfterTheCheckRedirectsNothing(t *testing.T) {
	f := newFixture(t)
	f.write("app/dir/file", "inside")
	f.write("private/file", "outside")
	err := f.workspace("app").Change(t.Context(), []string{"dir/file"}, func(files []*File) error {
		files[0].Set([]byte("changed"))
		f.owner("mv app/dir app/aside; ln -s ../private app/dir")
		return nil
	})
	if err == nil {
		t.Error("the change succeeded")
	}
	f.want("private/file", "outside")
}

func TestAMoveReplacesALinkAndLeavesItsTargetAlone(t *testing.T) {
	f := newFixture(t)
	f.owner("cd app; mkdir dir; echo kept > dir/kept; ln -s dir toFolder; ln -s dir/kept toFile; ln -s nowhere dangling")
	w := f.workspace("app")
	for _, link := range []string{"toFolder", "toFile", "dangling"} {
		f.write("app/kept", "moved")
		if _, _, err := w.Move(t.Context(), "kept", Destination{w, link, true}); err != nil {
			t.Errorf("onto %s: %v", link, err)
		}
		f.want("app/"+link, "moved")
		f.want("app/dir/kept", "kept\n")
	}
}

func TestChangesToOneFileAreSerialisedAndNeverSeenHalfDone(t *testing.T) {
	f := newFixture(t)
	f.write("app/count", "0")
	w := f.workspace("app")
	var calls sync.WaitGroup
	for range 50 {
		calls.Go(func() {
			check(w.Change(t.Context(), []string{"count"}, func(files []*File) error {
				files[0].Set([]byte(strconv.Itoa(must(strconv.Atoi(string(files[0].Old))) + 1)))
				return nil
			}))
			if file := must(w.Open(t.Context(), "count")); file.Size == 0 {
				t.Error("a read saw an empty file")
			}
		})
	}
	calls.Wait()
	f.want("app/count", "50")
}

func TestCopyNeverEmptiesItsSource(t *testing.T) {
	f := newFixture(t)
	f.owner("cd app; ln README hard; ln -s README soft")
	w := f.workspace("app")
	for destination, refused := range map[string]bool{"README": true, "./soft": true, "hard": false} {
		if _, _, err := w.Copy(t.Context(), "README", Destination{w, destination, true}, false); (err != nil) != refused {
			t.Errorf("onto %s: %v", destination, err)
		}
		f.want("app/README", "hello\n")
	}
}

func TestAFolderMovesBetweenWorkspacesWithItsModesAndLinks(t *testing.T) {
	f := newFixture(t)
	f.write("app/-tools/run", "script")
	f.owner("mkdir other; ln -s run app/-tools/link")
	f.configure(`"workspaces": ["~/app", "~/other"]`)
	_, _, err := f.workspace("app").Move(t.Context(), "-tools", Destination{Workspace: f.workspace("other"), Path: "new/place"})
	check(err)
	f.want("app/-tools/run", "missing")
	f.owner(`cd other/new/place; [ -x run ]; [ -L link ]; [ "$(cat link)" = script ]`)
}

func TestReceiveReplacesOnlyOnceAllHasArrived(t *testing.T) {
	f := newFixture(t)
	w := f.workspace("app")
	content := bytes.Repeat([]byte("large"), wholeReadBytes)
	onto := Destination{w, "README", true}
	if _, _, err := onto.Receive(t.Context(), io.MultiReader(bytes.NewReader(content), iotest.ErrReader(errors.New("cut")))); err == nil {
		t.Error("a cut upload succeeded")
	}
	f.want("app/README", "hello\n")
	_, _, err := onto.Receive(t.Context(), bytes.NewReader(content))
	check(err)
	f.owner(`[ -x app/README ]; [ "$(ls -A app)" = README ]`)
	file := must(w.Open(t.Context(), "README"))
	defer file.Close()
	if !bytes.Equal(must(io.ReadAll(io.NewSectionReader(file, 0, file.Size))), content) {
		t.Error("it reads back differently")
	}
}

func TestOneChatsCallNeverLandsInAnothersProject(t *testing.T) {
	f := newFixture(t)
	f.write("other/README", "")
	f.configure(`"workspaces": ["~/app", "~/other"]`)
	lands := func(caller Caller, path, want string) {
		t.Helper()
		w, err := f.begin(caller).Workspace(t.Context(), "", path)
		if err != nil && string(fault.From(err).Code) != want || err == nil && !strings.HasSuffix(w.Root(), "/"+want) {
			t.Errorf("%+v, %s: got %v, %v; want %s", caller, path, w, err, want)
		}
	}
	shared, fresh, chat := Caller{Credential: "a"}, Caller{Credential: "b"}, Caller{Credential: "a", Conversation: "1"}
	lands(shared, "x", "app")
	lands(chat, "x", "app")
	for caller, want := range map[Caller]bool{shared: true, fresh: false, chat: false} {
		if _, mustName, err := f.begin(caller).SetActive(t.Context(), "other"); err != nil || mustName != want {
			t.Errorf("%+v: must name its workspace: %v, %v", caller, mustName, err)
		}
	}
	for range 2 {
		lands(shared, "x", "WORKSPACE_AMBIGUOUS")
		lands(shared, "~/app/x", "app")
		lands(fresh, "x", "other")
		lands(chat, "x", "other")
		f.open() // the same holds after a restart
	}
	f.configure(`"workspaces": ["~/app"]`)
	lands(chat, "x", "WORKSPACE_NOT_FOUND")
}

func TestAFileTooLargeToEditIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.owner("truncate -s " + strconv.Itoa(execclient.MaxWholeFile+1) + " app/huge")
	for _, path := range []string{"huge", "README"} {
		f.wantCode(f.workspace("app").Change(t.Context(), []string{path}, func(files []*File) error {
			files[0].Set(make([]byte, execclient.MaxWholeFile+1))
			return nil
		}), fault.TooLarge)
	}
	f.want("app/README", "hello\n")
}

func TestCallersAreBounded(t *testing.T) {
	f := newFixture(t)
	chooser := Caller{Conversation: "chooser"}
	_, _, err := f.begin(chooser).SetActive(t.Context(), "app")
	check(err)
	for i := range maxCallers {
		f.begin(Caller{Conversation: strconv.Itoa(i)}).Active()
	}
	if known := f.gate.callers.known; len(known) != maxCallers || known[chooser.ID()] == nil {
		t.Errorf("%d are remembered, the one who chose a workspace as %v", len(known), known[chooser.ID()])
	}
}

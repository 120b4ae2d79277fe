package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEveryStyleOfSaveAppliesAtOnce(t *testing.T) {
	a := newAccount(t)
	store := a.open(`{"workspaces": ["~/0"]}`)
	byRename := func(text string) {
		a.must(os.WriteFile(a.path("new"), []byte(text), 0o600))
		a.must(os.Rename(a.path("new"), Path(a.dir)))
	}
	afterBackup := func(text string) {
		a.must(os.Rename(Path(a.dir), a.path("backup")))
		store.Current()
		a.write(text)
	}
	asLink := func(text string) {
		a.must(os.WriteFile(a.path("dotfile"), []byte(text), 0o600))
		a.must(os.Remove(Path(a.dir)))
		a.must(os.Symlink(a.path("dotfile"), Path(a.dir)))
	}
	for i, save := range []func(string){a.write, a.write, byRename, byRename, afterBackup, asLink, a.write} {
		name := string(rune('a' + i))
		save(`{"workspaces": ["~/` + name + `"]}`)
		a.wantNames(store, name)
	}
}

func TestASettledFileIsStillChecked(t *testing.T) {
	a := newAccount(t)
	store := a.open(`{"workspaces": ["~/a"]}`)
	a.must(os.Chtimes(Path(a.dir), time.Time{}, time.Now().Add(-time.Hour)))
	before := store.Current()
	a.write(`{"workspaces": ["~/a"]} // only a comment`)
	if store.Current() != before {
		t.Error("an unchanged config has a new pointer")
	}
	a.write(`{"workspaces": ["~/b"]}`)
	a.wantNames(store, "b")
}

func TestABrokenSaveKeepsTheLastGoodConfig(t *testing.T) {
	a := newAccount(t, "code/a")
	store := a.open(`{"workspaces": ["~/code/*"]}`)
	for _, broken := range []string{"", `{"workspaces": ["~/co`, `{"blockedCommands": ["re:["]}`} {
		a.write(broken)
		a.wantNames(store, "a")
		a.wantError(store.Fault(), Path(a.dir))
	}
	a.must(os.Mkdir(a.path("code/b"), 0o700))
	a.wantNames(store, "a b")
	a.write("{}")
	a.wantNames(store, "")
	a.must(store.Fault())
}

func TestAPatternFollowsItsFolder(t *testing.T) {
	a := newAccount(t, "elsewhere")
	store := a.open(`{"workspaces": ["~/code/*", {"path": "~/code/b", "readOnly": true}]}`)
	if warnings := store.Warnings(); len(warnings) != 2 || !strings.Contains(warnings[0], "does not exist") {
		t.Errorf("warnings = %q", warnings)
	}
	for _, folder := range []string{"code/a", "code/b", "code/c", "code/.hidden"} {
		a.must(os.MkdirAll(a.path(folder), 0o700))
	}
	a.must(os.Symlink(a.path("elsewhere"), a.path("code/link")))
	a.must(os.WriteFile(a.path("code/file"), nil, 0o600))
	a.wantNames(store, "a b c")
	if got := store.Current().Workspaces; got[0].ReadOnly || !got[1].ReadOnly || store.Warnings() != nil {
		t.Errorf("workspaces = %+v, warnings = %q", got, store.Warnings())
	}
	a.must(os.Remove(a.path("code/a")))
	a.wantNames(store, "b c")
}

func TestSharingTheWholeHomeIsAWarning(t *testing.T) {
	store := newAccount(t, "a", "b").open(`{"workspaces": ["~/a", "~/b"], "sandbox": {"readable": ["~", "~/b"]}}`)
	if warnings := store.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "whole home") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestSharingAMissingPathIsAWarning(t *testing.T) {
	store := newAccount(t, "a").open(`{"workspaces": ["~/a"], "sandbox": {"writable": ["~/cache"]}}`)
	if warnings := store.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "cache, which does not exist") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestAVariableInPathIsAWarning(t *testing.T) {
	store := newAccount(t, "a", "b").open(`{"workspaces": ["~/a", "~/b"], "env": {"PATH": "/opt/bin:$PATH"}}`)
	if warnings := store.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "not expanded") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestLentFoldersComeFirstAndKeepTheirSettings(t *testing.T) {
	a := newAccount(t, "a", "b", "c")
	store := a.open(`{"workspaces": ["~/a", {"path": "~/b", "readOnly": true}]}`)
	t.Chdir(a.home)
	withdraw, err := store.Lend([]string{"b", "~/c"})
	a.must(err)
	withdrawSecond, err := store.Lend([]string{"c"})
	a.must(err)
	withdrawSecond()
	_, err = store.Lend([]string{"."})
	a.wantError(err, "whole home")
	_, err = store.Lend([]string{""})
	a.wantError(err, "empty")
	_, err = store.Lend([]string{"typo"})
	a.wantError(err, "does not exist")
	a.wantNames(store, "b c a")
	if !store.Current().Workspaces[0].ReadOnly {
		t.Error("naming a read-only workspace on the command line made it writable")
	}
	withdraw()
	a.wantNames(store, "a b")
}

func TestListenersHearOfSavesWithoutACall(t *testing.T) {
	a := newAccount(t)
	store := a.open("{}")
	ports, faults := make(chan int, 9), make(chan error, 9)
	store.OnChange(func(*Config) { ports <- store.Current().Port })
	store.OnFault(func(err error) { faults <- err })
	a.write("{")
	a.wantError(<-faults, "ends too soon")
	a.write(`{"port": 1}`)
	if port := <-ports; port != 1 {
		t.Errorf("port = %d", port)
	}
}

func BenchmarkCurrent(b *testing.B) {
	a := newAccount(b)
	store := a.open(template)
	a.must(os.Chtimes(Path(a.dir), time.Time{}, time.Now().Add(-time.Hour)))
	for b.Loop() {
		store.Current()
	}
}

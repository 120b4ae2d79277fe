package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func (a account) wantText(want string) {
	a.Helper()
	if diff := cmp.Diff(want, a.text()); diff != "" {
		a.Error(diff)
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	a := newAccount(t, "app")
	for _, wantCreated := range []bool{true, false} {
		if created, err := Init(a.dir, []string{a.path("app")}); created != wantCreated || err != nil {
			t.Errorf("Init = %v, %v", created, err)
		}
		a.wantText(strings.Replace(template, `"workspaces": []`, "\"workspaces\": [\n    \"~/app\"\n  ]", 1))
	}
	a.write(`{"cut`)
	_, err := Init(a.dir, nil)
	a.must(err)
	a.wantText(`{"cut`)
}

func TestTheTemplatesExamplesAreValid(t *testing.T) {
	uncommented := regexp.MustCompile(`// ("\w+":)`).ReplaceAllString(template, "$1")
	if !newAccount(t).open(uncommented).Current().Desktop {
		t.Error("the examples were not read")
	}
}

func TestAddAndRemoveLeaveTheRestAsItWas(t *testing.T) {
	for _, original := range []string{
		template,
		"\uFEFF{\r\n\t// mine\r\n\t\"workspaces\": [\r\n\t\t\"~/a\", // first\r\n\t],\r\n}\r\n",
		"{ \"workspaces\": [\"~/a\"] } // short\n",
	} {
		a := newAccount(t, "cost $5")
		store := a.open(original)
		for range 2 {
			a.must(Add(a.dir, Addition{Folder: a.path("cost $5")}))
		}
		if got := store.Current().Workspaces; got[len(got)-1].Path != a.path("cost $5") {
			t.Errorf("workspaces = %+v", got)
		}
		a.must(Remove(a.dir, "cost $5"))
		a.wantText(original)
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	a := newAccount(t, "code/a", "b")
	const original = `{"workspaces": ["~/code/*", {"path": "~/code/a", "readOnly": true}]}`
	a.write(original)
	a.wantError(Add(a.dir, Addition{Folder: "~/b"}, Addition{Folder: "~"}), "whole home")
	a.wantError(Add(a.dir, Addition{Folder: "~/typo"}), "does not exist")
	a.wantError(Add(a.dir, Addition{Folder: "box:"}), "is a home")
	a.wantError(Add(a.dir, Addition{Folder: "-oProxyCommand=x:/a"}), "sshArgs")
	a.wantError(Add(a.dir, Addition{Folder: "https://git.example/me/app"}), "is a URL")
	a.wantError(Add(a.dir, Addition{Folder: "~/b", Name: "x/y"}), "nothing was saved")
	a.wantError(Remove(a.dir, "~/b"), "is not a workspace")
	a.wantError(Remove(a.dir, "a"), `approved by "~/code/*"`)
	a.wantText(original)
}

func TestRemoveMendsAConfigThatApprovesTheHome(t *testing.T) {
	a := newAccount(t)
	a.write("{\"workspaces\": [\"~\", \"~/gone\"]}\n")
	a.must(Remove(a.dir, a.home))
	a.wantText("{\"workspaces\": [\"~/gone\"]}\n")
}

func TestAddingOnAnotherMachine(t *testing.T) {
	a := newAccount(t)
	store := a.open("{}")
	for _, typed := range []string{"me@box:code/api", "box:/srv/web", "me@box:~/code/api", "root@box:/srv/db"} {
		a.must(Add(a.dir, Addition{Folder: typed}))
	}
	a.must(Remove(a.dir, "me@box:/srv/web"))
	var got []string
	for _, workspace := range store.Current().Workspaces {
		got = append(got, store.Current().Machines[workspace.Machine].SSH+" "+workspace.Location())
	}
	if diff := cmp.Diff([]string{"me@box box:~/code/api", "root@box root@box:/srv/db"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnAllowanceReachesOneWorkspaceOnly(t *testing.T) {
	a := newAccount(t, "code/a", "code/b", "plain", "run")
	store := a.open(`{"allowedHosts": ["top"], "workspaces": [{"path": "~/code/*", "env": {"A": "1"}}, "~/plain"]}`)
	_, err := store.Lend([]string{"~/run"})
	a.must(err)
	for _, name := range []string{"a", "plain", "run", "a"} {
		a.must(store.AllowHost(name, name+".example"))
	}
	a.must(store.AllowUnsandboxed("a", "git push"))
	a.wantError(store.AllowHost("gone", "x"), "no longer a workspace")
	var got []string
	for _, w := range store.Current().Workspaces {
		got = append(got, fmt.Sprint(w.Name, w.AllowedHosts, w.AllowUnsandboxed, w.Env))
	}
	want := []string{"run[top run.example] [] map[]", "a[top a.example] [git push] map[A:1]", "b[top] [] map[A:1]", "plain[top plain.example] [] map[]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConcurrentEditsAllLandAndKeepALink(t *testing.T) {
	a := newAccount(t)
	a.must(os.WriteFile(a.path("dotfile"), nil, 0o600))
	a.must(os.Symlink(a.path("dotfile"), Path(a.dir)))
	store := a.open(`{"workspaces": ["~/a"]}`)
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() { _ = store.AllowHost("a", fmt.Sprint("host", i)) })
	}
	edits.Wait()
	if hosts := store.Current().Workspaces[0].AllowedHosts; len(hosts) != 8 || realPath(Path(a.dir)) != a.path("dotfile") {
		t.Errorf("hosts = %q in %s", hosts, realPath(Path(a.dir)))
	}
}

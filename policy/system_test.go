package policy

import (
	"maps"
	"testing"
)

func TestWindowsEnvironmentIsInItsOwnForm(t *testing.T) {
	if got := Windows.JoinPath(Windows.SplitPath(`c:\Windows\;.;"C:\Program Files\Git\cmd";;\\nas\tools\bin`)); got != `C:\Windows;C:\Program Files\Git\cmd;\\nas\tools\bin` {
		t.Errorf("PATH is %s", got)
	}
	if got := (Env{"PATH": "old"}).With(Windows.SpellNames(Env{"Path": "new"})); !maps.Equal(got, Env{"PATH": "new"}) {
		t.Errorf("got %v", got)
	}
	if got := Linux.SpellNames(Env{"Path": "x"}); got["Path"] != "x" {
		t.Errorf("got %v", got)
	}
}

func TestOnlyLinuxTellsFoldersApartByCase(t *testing.T) {
	for system, want := range map[System]bool{Linux: false, MacOS: true, Windows: true} {
		if system.ContainsAnyCase("/code/app", "/Code/App/.venv/bin") != want || system.ContainsAnyCase("/code/app", "/code/app2") {
			t.Errorf("%s is wrong", system)
		}
	}
}

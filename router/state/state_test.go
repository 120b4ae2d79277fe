package state

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	home, here := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(here)
	for moved, want := range map[string]string{
		"":        filepath.Join(home, ".codehands"),
		"~/state": filepath.Join(home, "state"),
		"~state":  filepath.Join(here, "~state"),
		here:      here,
	} {
		t.Setenv("CODEHANDS_HOME", moved)
		if dir, err := Locate(); err != nil || string(dir) != want {
			t.Errorf("%q gave %q, %v", moved, dir, err)
		}
	}
}

func TestLoadReadsOnlyItsOwnFormat(t *testing.T) {
	path := Dir(t.TempDir()).Path("new", "value.json")
	if value, err := Load[string](path, 1); value != "" || err != nil {
		t.Errorf("a missing file gave %q, %v", value, err)
	}
	if err := Save(path, 2, "kept"); err != nil {
		t.Fatal(err)
	}
	if value, err := Load[string](path, 2); value != "kept" || err != nil {
		t.Errorf("got %q, %v", value, err)
	}
	if _, err := Load[string](path, 1); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format: %v", err)
	}
	if err := os.Truncate(path, 20); err != nil {
		t.Fatal(err)
	}
	if _, err := Load[string](path, 2); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("half a file: %v", err)
	}
}

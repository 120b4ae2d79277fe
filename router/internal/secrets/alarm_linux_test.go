package secrets

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// diskTree is as much of a Tree as a cover needs.
type diskTree struct {
	Tree
	root string
}

func (d diskTree) Root() string { return d.root }

func (diskTree) Hides(string) bool { return false }

func (d diskTree) run(t *testing.T, script string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = d.root
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestAWorkspaceThatOutgrowsTheAlarmGivesItsWatchesBack(t *testing.T) {
	var alarm Alarm
	defer alarm.Close()
	outer := diskTree{root: t.TempDir()}
	outer.run(t, "mkdir inner a")
	inner := diskTree{root: outer.root + "/inner"}
	small, large := alarm.cover(inner), alarm.cover(outer)
	alarm.room = 4
	for _, c := range []*cover{small, large} {
		if _, _, covered := c.news(); !covered {
			t.Fatal("four folders did not fit")
		}
	}
	outer.run(t, "mkdir b")
	if _, _, covered := large.news(); covered || alarm.room != 3 {
		t.Errorf("covered is %v, with room for %d", covered, alarm.room)
	}
	inner.run(t, "touch .env")
	if files, _, _ := small.news(); !slices.Equal(files, []string{inner.root + "/.env"}) {
		t.Errorf("the folder that they shared reported %v", files)
	}
}

func TestAFloodOfNewNamesLosesNone(t *testing.T) {
	var alarm Alarm
	defer alarm.Close()
	tree := diskTree{root: t.TempDir()}
	c := alarm.cover(tree)
	c.news()
	for i := range maxPending/2 + 2 {
		from, to := fmt.Sprintf("%s/%d", tree.root, i%2), fmt.Sprintf("%s/%d", tree.root, 1-i%2)
		if err := errors.Join(os.MkdirAll(from, 0o700), os.Rename(from, from+"x"), os.Rename(from+"x", to)); err != nil {
			t.Fatal(err)
		}
	}
	tree.run(t, "touch .env")
	if files, _, _ := c.news(); !slices.Contains(files, tree.root+"/.env") {
		t.Errorf("got %v", files)
	}
}

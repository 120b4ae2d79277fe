package history

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// sweeping is a remote tree whose files are too old to be found again.
type sweeping struct {
	*fixture
	listed []string
	finds  int
}

func newSweeping(t *testing.T, setUp string) *sweeping {
	t.Parallel()
	s := &sweeping{fixture: newFixture(t, remote, DefaultLimits())}
	s.wrap = func(tree Tree) Tree {
		watching := tree.(Remote)
		watching.Shell = func(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) error {
			if strings.Contains(argv[2], listScript) {
				s.listed = append(s.listed, argv[4:]...)
			}
			s.finds = max(s.finds, strings.Count(argv[2], "&& mark ."))
			return s.shell(ctx, argv, stdin, stdout)
		}
		return watching
	}
	s.sh(setUp)
	time.Sleep(findSlack + 1100*time.Millisecond)
	s.command("true")
	s.listed = nil
	return s
}

func TestASweepListsOnlyWhatChanged(t *testing.T) {
	f := newSweeping(t, `mkdir -p a/b c/d 'o*t' out src/out; printf '/o\\*t\n/out\n' > .gitignore; echo 1 | tee a/b/x c/d/x src/out/x >/dev/null; touch -r a/b/x ../time`)
	same(t, "changes", f.command("echo 2 > a/b/x; touch -r ../time a/b/x; chmod 600 src/out/x; touch out/x 'o*t/x'"), []string{"modified a/b/x", "modified src/out/x"})
	same(t, "listed", f.listed, nil)
	f.sh("echo owner > a/b/x")
	same(t, "changes after the owner's", f.command("rm c/d/x; touch new"), []string{"deleted c/d/x", "added new"})
	same(t, "listed", slices.Sorted(slices.Values(f.listed)), []string{".", "./c/d"})
}

func TestASweepFollowsOldFilesThatMoved(t *testing.T) {
	f := newSweeping(t, `mkdir -p a/in b/in c/data/in node_modules/m/in; echo data > .gitignore; echo a > a/in/x; echo b > b/in/x; touch node_modules/m/in/x c/data/in/x`)
	same(t, "swapped", f.command("mv a t; mv b a; mv t b"), []string{"modified a/in/x", "modified b/in/x"})
	same(t, "moved in", f.command("mv node_modules/m c/node"), []string{"added c/node/in/x"})
	f.command(": > .gitignore")
	same(t, "no longer ignored", f.command("echo 1 > c/data/in/x"), []string{"modified c/data/in/x"})
	f.sh("mv ../'my project' ../old; mkdir ../'my project'; mv ../old/a ../'my project'/b")
	same(t, "in a new root", f.command("rm b/in/x"), []string{"deleted b/in/x"})
}

func TestFindsSideBySideMissNothing(t *testing.T) {
	folders := []string{"big/it's", "big/\xff\nx", "big/c", "other"}
	f := newSweeping(t, `for folder in "big/it's" "$(printf 'big/\377\nx')" big/c other; do
		mkdir -p "$folder"; (cd "$folder"; seq 1200 | xargs touch); done; touch 1 big/1`)
	f.history().finder.finds, f.history().log.route = maxFinds, nil
	command := f.begin("write")
	var want []string
	for _, folder := range append(folders, "big", ".") {
		must(t, os.WriteFile(f.path(folder+"/1"), []byte("new"), 0o644))
		want = append(want, "modified "+join(folder, "1"))
	}
	same(t, "changes", f.end(command), slices.Sorted(slices.Values(want)))
	same(t, "finds", f.finds, 3)
	same(t, "changes when a find's folder has gone", len(f.command("rm -r other; echo 1 > big/c/2")), 1201)
	same(t, "listed", slices.Contains(f.listed, "./big/c"), false)
}

func TestASweepIsNotTrustedAfterTheClockWentBack(t *testing.T) {
	f := newSweeping(t, "echo 1 > a")
	command := f.begin("write")
	finder := f.history().finder
	finder.since, finder.now = finder.since.Add(time.Hour), finder.now.Add(time.Hour)
	f.sh("echo 2 > a")
	same(t, "changes", f.end(command), []string{"modified a"})
}

// Each tool stands in for the real one on a machine where sweeps cannot work.
func TestEverythingIsListedWhereSweepsFail(t *testing.T) {
	for name, tool := range map[string][2]string{
		"a network file system": {"stat", `[ "$1" != -f ] || exec echo 6969`},
		"another one within":    {"stat", `genuine "$@" | sed -E '/mount/s/ [0-9]+/ 0/3'; exit`},
		"no test for ctime":     {"find", `case $* in *-newerct* | *-cmin*) exit 1;; esac`},
		"a find that fails":     {"find", `case $* in *-newerct*-exec* | *-cmin*-exec*) exit 1;; esac`},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			genuine, err := exec.LookPath(tool[0])
			must(t, err)
			must(t, os.WriteFile(filepath.Join(bin, tool[0]), fmt.Appendf(nil, "#!/bin/sh\ngenuine() { %s \"$@\"; }\n%s\ngenuine \"$@\"", genuine, tool[1]), 0o755))
			t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			f := newFixture(t, remote, DefaultLimits())
			f.sh("mkdir mount; echo 1 > mount/x")
			f.command("true")
			command := f.begin("write")
			f.sh("echo 2 > mount/x")
			f.history().finder.since = time.Now().Add(time.Hour) // a sweep would find nothing
			same(t, "changes", f.end(command), []string{"modified mount/x"})
		})
	}
}

func TestASweepThatFindsTooMuchDescribesEverything(t *testing.T) {
	f := newSweeping(t, "mkdir many quiet; touch quiet/x")
	same(t, "changes", len(f.command(fmt.Sprintf("cd many; seq %d | xargs touch", maxSwept))), maxSwept) // their folder is one more
	same(t, "listed the quiet folder", slices.Contains(f.listed, "./quiet"), true)
}

// Given no folder, GNU's find walks the whole tree and BSD's fails.
func TestEveryFindHasAFolder(t *testing.T) {
	var r route
	r.divide(2, map[string]int{".": 2 * leastShare, "a": folderWork, "b": folderWork}, map[string][]string{".": {"a", "b"}})
	same(t, "shares", r.shares, [][]string{{"a", "b"}})
}

package history

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestAWatchedCommandListsOnlyWhatChanged(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("mkdir -p a/b c; touch a/b/x c/x")
	var listed []string
	f.spyOn(&spy{onList: func(folders []string) { listed = append(listed, folders...) }})
	f.command("true")
	listed = nil
	same(t, "changes", f.command("echo 1 > a/b/x; mv c d"), []string{"modified a/b/x", "deleted c/x", "added d/x"})
	same(t, "changes in a moved folder", f.command("echo 1 > d/x"), []string{"modified d/x"})
	same(t, "listed", listed, []string{"d"})
}

func TestAnOverflowOfEventsFallsBackToAScan(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	capacity, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	must(t, err)
	f := newFixture(t, watched, DefaultLimits())
	f.sh("touch a b last")
	command := f.begin("flood")
	for i := range capacity + 1 {
		must(t, os.Chmod(f.path([]string{"a", "b"}[i%2]), f.mode("a")))
	}
	f.sh("rm last")
	same(t, "changes", f.end(command), []string{"deleted last"})
}

func (f *fixture) mode(name string) os.FileMode {
	info, err := os.Stat(f.path(name))
	must(f.t, err)
	return info.Mode()
}

func TestARootThatWasReplacedIsWatchedAfresh(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.command("touch old")
	must(t, os.Rename(f.root, f.root+".old"))
	must(t, os.Mkdir(f.root, 0o755))
	f.sh("echo clone > a")
	same(t, "changes", f.command("rm a"), []string{"deleted a"})
}

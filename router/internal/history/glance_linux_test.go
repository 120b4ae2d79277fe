package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAGlanceKnowsOnlyFoldersThatAreWatchedAndInPlace(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("mkdir a b ignored; echo ignored > .gitignore; echo 123 | tee a/kept a/grown b/x > ignored/x; ln -s nowhere a/link")
	f.command("true")
	f.sh("echo more >> a/grown; ln -s nowhere a/new; touch a/brief; rm a/brief; mv b c; ln -s c b")
	sizes := map[string]int64{}
	for _, file := range []string{"a/kept", "a/grown", "a/link", "a/none", "a", "b/x", "c/x", "ignored/x"} {
		if size, known := f.history().FileSize(file); known {
			sizes[file] = size
		}
	}
	same(t, "sizes", sizes, map[string]int64{"a/kept": 4, "a/grown": 9})
	links := map[string][]string{}
	for _, folder := range []string{"a", "b", "c", "ignored", "a/kept"} {
		if names, known := f.history().PossibleLinks(folder); known {
			links[folder] = slices.Sorted(slices.Values(names))
		}
	}
	same(t, "possible links", links, map[string][]string{"a": {"grown", "link", "new"}})
}

func TestAGlanceNeverDisagreesWithTheDisk(t *testing.T) {
	names := []string{"a", "b", "a/a", "a/b", "b/a", "a/a/a"}
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, watched, DefaultLimits())
		path := func(t *rapid.T) string { return f.path(rapid.SampledFrom(names).Draw(t, "path")) }
		t.Repeat(map[string]func(*rapid.T){ // most of these fail most of the time, which is fine
			"write":      func(t *rapid.T) { _ = os.WriteFile(path(t), make([]byte, rapid.IntRange(0, 9).Draw(t, "size")), 0o644) },
			"folder":     func(t *rapid.T) { _ = os.MkdirAll(path(t), 0o755) },
			"link":       func(t *rapid.T) { _ = os.Symlink(path(t), path(t)) },
			"move":       func(t *rapid.T) { _ = os.Rename(path(t), path(t)) },
			"remove":     func(t *rapid.T) { _ = os.RemoveAll(path(t)) },
			"checkpoint": func(*rapid.T) { f.end(f.begin("true")) },
			"": func(*rapid.T) {
				for _, name := range append(names, ".") {
					f.checkGlance(name)
				}
			},
		})
	})
}

func (f *fixture) checkGlance(name string) {
	size, isFile := f.history().FileSize(name)
	links, isFolder := f.history().PossibleLinks(name)
	if !isFile && !isFolder {
		return
	}
	resolved, _ := filepath.EvalSymlinks(f.path(name))
	info, err := os.Lstat(f.path(name))
	if err != nil || resolved != f.path(name) || info.IsDir() != isFolder || isFile && info.Size() != size {
		f.t.Fatalf("%s is taken for a file: %v, of %d bytes; it is %s: %+v, %v", name, isFile, size, resolved, info, err)
	}
	children, _ := os.ReadDir(f.path(name))
	for _, child := range children {
		if child.Type() == os.ModeSymlink && !slices.Contains(links, child.Name()) {
			f.t.Fatalf("the link %s in %s is not among %q", child.Name(), name, links)
		}
	}
}

func TestTheRevisionFollowsNamesAndIgnoreFilesOnly(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.command("touch a .gitignore .ignore")
	for _, step := range []struct {
		script string
		grows  bool
	}{{"echo 1 > a", false}, {"echo a > .gitignore", true}, {"echo a > .ignore", true}, {"touch b", true}, {"mv b c", true}, {"rm c", true}} {
		before, _ := f.history().Revision()
		f.sh(step.script)
		after, known := f.history().Revision()
		same(t, step.script, []bool{after > before, known}, []bool{step.grows, true})
	}
}

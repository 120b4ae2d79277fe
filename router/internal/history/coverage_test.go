package history

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestWhatCommandsCover(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.limits.FileBytes = 100
		f.sh(`mkdir build .git node_modules; printf 'build/\n.env\n' > .gitignore; mkfifo pipe
			echo x | tee .env build/x .git/x node_modules/x >/dev/null; seq 34 | head -c 100 > small; seq 99 | head -c 101 > large`)
		same(t, "changes in ignored folders", f.command("echo y | tee build/x .git/x node_modules/x >/dev/null"), nil)
		same(t, "changes", f.command("rm -r .env build small large"), []string{"deleted .env", "deleted build/", "deleted large", "deleted small"})
		outcome := f.undo(Request{})
		same(t, "restored", spell(outcome.Restored), []string{"added .env", "added small"})
		same(t, "not covered", skippedPaths(outcome.NotCovered), []string{"build", "large"})
	})
}

func TestFileToolsAreCoveredEverywhere(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.limits.FileBytes = 100
		f.sh("mkdir -p build/.git; echo build > .gitignore; seq 500000 > build/large; echo x > build/.git/HEAD")
		before := f.snapshot()
		f.write("build/large", strings.Repeat("x", maxDiffBytes+1))
		after := f.snapshot()
		undone := f.undo(Request{}).Step
		same(t, "after the undo", f.snapshot(), before)
		f.undo(Request{Step: undone})
		f.edit(func() { f.sh("rm -r build") }, "build")
		f.undo(Request{})
		same(t, "after undoing the removal", f.snapshot(), after)
	})
}

func TestChangingIgnoreRulesLosesNothing(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir -p data/deep src; echo data > .gitignore; echo precious > data/deep/x; echo code > src/a")
		before := f.snapshot()
		same(t, "changes", f.command("echo src > .gitignore; rm src/a"), []string{"modified .gitignore", "deleted src/a"})
		same(t, "changes by the new rules", f.command("echo x > src/b; rm src/b; touch src/c data/c"), []string{"added data/c"})
		f.sh("rm src/c")
		f.undo(Request{Step: 1, Through: true})
		same(t, "the tree", f.snapshot(), before)
	})
}

func TestFoldersThatLookedUnchangedAreStillFollowed(t *testing.T) {
	f := newFixture(t, scanned, DefaultLimits())
	f.sh("mkdir -p a/data a/b c; echo data > .gitignore; echo 1 | tee a/data/x a/b/x c/x >/dev/null")
	time.Sleep(100 * time.Millisecond) // a fresh file is always read
	f.command("true")
	same(t, "a/b is remembered", f.history().log.folders["a/b"].seen != 0, true)
	same(t, "changes", f.command("echo 2 > a/b/x; mv c/x c/y; rm .gitignore"), []string{"deleted .gitignore", "modified a/b/x", "deleted c/x", "added c/y"})
	same(t, "changes by the new rules", f.command("rm a/data/x"), []string{"deleted a/data/x"})
}

func TestTheOnlyCopyOfAnIgnoredFolderStays(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir data; echo /data > .gitignore; echo precious > data/x; echo code > a; touch -t 202001010000 data/x a")
		f.command("mv data moved; mv a b; echo new > new")
		outcome := f.undo(Request{})
		same(t, "restored", spell(outcome.Restored), []string{"added a", "deleted b", "deleted new"})
		same(t, "moved/x", f.read("moved/x"), "precious\n")
	})
}

// age lets the files so far be told from those of the next command.
func age() { time.Sleep(100 * time.Millisecond) }

func TestAFileMovedOutOfAnIgnoredFolderStays(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir -p node_modules/x build src; echo build > .gitignore; echo js > node_modules/x/a.js; echo pdf > build/report; echo log > build/log")
		age()
		f.command("mv node_modules/x/a.js src/; mv build/report .; echo new > new")
		f.command("mv build/log .; echo more >> log")
		f.command("mv report renamed")
		outcome := f.undo(Request{Step: 1, Through: true})
		same(t, "restored", spell(outcome.Restored), []string{"deleted new", "deleted renamed", "added report"})
		same(t, "not covered", skippedPaths(outcome.NotCovered), []string{"log", "report", "src/a.js"})
		same(t, "contents", f.read("src/a.js")+f.read("report")+f.read("log"), "js\npdf\nlog\nmore\n")
	})
}

func TestOldFilesWithAnotherCopyAreRemoved(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("echo 1 > a; echo 2 > b; echo 3 > packed; tar cf archive packed; rm packed")
		age()
		before := f.snapshot()
		f.command("tar xf archive; cp -p a copied; ln a linked")
		f.command("mv b edited; echo more >> edited")
		f.undo(Request{Step: 1, Through: true})
		same(t, "the tree", f.snapshot(), before)
	})
}

func TestAFileMovedOverAnotherIsNamedAndKeptInHistory(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir node_modules; echo moved > node_modules/a; touch -t 202001010000 node_modules/a; echo first > a")
		f.command("mv node_modules/a a")
		outcome := f.undo(Request{})
		same(t, "a", f.read("a"), "first\n")
		same(t, "the note names it", strings.Contains(outcome.Note, " a was older"), true)
		f.undo(Request{Step: outcome.Step})
		same(t, "a", f.read("a"), "moved\n")
	})
}

func TestAPipeInTheWayIsAConflict(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir folder; echo 1 | tee file folder/x >/dev/null")
		before := f.snapshot()
		same(t, "a new pipe", f.command("mkfifo pipe"), nil)
		f.command("rm -r pipe file folder; mkfifo file folder; touch new")
		outcome := f.undo(Request{})
		same(t, "conflicts", skippedPaths(outcome.Conflicts), []string{"file", "folder", "folder/x"})
		same(t, "the reason", strings.HasPrefix(outcome.Conflicts[0].Reason, "a pipe, socket or device"), true)
		f.sh("test -p file; rm file folder")
		f.undo(Request{Step: 1})
		same(t, "the tree", f.snapshot(), before)
	})
}

func TestAFileThatGrewTooLargeIsSavedBeforeItIsRestored(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.limits.FileBytes = 100
		f.sh("echo small > a")
		f.command("seq 100 >> a")
		grown := f.read("a")
		undone := f.undo(Request{}).Step
		same(t, "a", f.read("a"), "small\n")
		f.undo(Request{Step: undone})
		same(t, "a", f.read("a"), grown)
	})
}

func TestLinksNeverRedirect(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir a b c state ../outside; echo old | tee a/x b/x c/x >/dev/null; echo new | tee state/x ../outside/x >/dev/null")
		same(t, "changes", f.command("echo new | tee a/x b/x c/x state/y >/dev/null"), []string{"modified a/x", "modified b/x", "modified c/x"})
		f.sh("rm -r a b c/x; ln -s state a; ln -s ../outside b; ln -s ../state/x c/x")
		same(t, "conflicts", skippedPaths(f.undo(Request{}).Conflicts), []string{"a/x", "b/x", "c/x"})

		// The same, as if each link had appeared after the last look.
		tree := f.history().tree
		swapped := []Info{{Path: "a/x", Kind: File}, {Path: "b/x", Kind: File}, {Path: "c/x", Kind: File}}
		if f.way == remote {
			swapped = swapped[2:] // there it is the sandbox that bounds a read
		}
		entries, err := f.history().read(t.Context(), swapped, f.history().blobs.measure)
		must(t, err)
		same(t, "something was read", slices.ContainsFunc(entries, func(e entry) bool { return !e.unknown() }), false)
		write := func(path string) Write {
			return Write{Path: path, Kind: File, Mode: 0o644, Size: 3, Content: strings.NewReader("bad")}
		}
		failures, err := tree.Apply(t.Context(), []Write{write("a/x"), write("b/x"), {Path: "b/x"}, {Path: "a", Kind: Folder}, write("c/x")})
		must(t, err)
		same(t, "the first write to succeed", slices.Index(failures, nil), 4)
		same(t, "the targets", f.read("state/x")+f.read("../outside/x"), "new\nnew\n")
	})
}

func TestAForbiddenPathIsNotRestored(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.command("touch a")
	outcome := f.undo(Request{Allow: func(string) error { return errors.New("read-only") }})
	same(t, "not covered", outcome.NotCovered, []Skipped{{"a", "read-only"}})
	same(t, "a", f.read("a"), "")
}

func TestReadOnlyFoldersAndHardLinksComeBack(t *testing.T) {
	eachAccess(t, func(t *testing.T, f *fixture) {
		f.sh("mkdir -p locked/in; echo one > a; ln a locked/in/twin; chmod 555 locked/in locked")
		defer f.sh("chmod -R u+w .")
		before := f.snapshot()
		same(t, "changes", f.command("echo two >> a"), []string{"modified a", "modified locked/in/twin"})
		f.command("chmod -R u+w locked; rm -r locked")
		f.undo(Request{Step: 1, Through: true})
		same(t, "the tree", f.snapshot(), before)
	})
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	root := t.TempDir()
	folders := []string{"a", "b", "ab", "a/a", "a/b", "b/a", "a/a/b", "a/b/a", "a/b/ab"}
	for _, folder := range folders {
		must(t, os.MkdirAll(filepath.Join(root, folder), 0o755))
	}
	git := func(args ...string) string {
		command := exec.Command("git", args...)
		command.Dir, command.Env = root, []string{"HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}
		output, _ := command.Output()
		return string(output)
	}
	git("init")
	name := `(a|b|ab|\*|\*\*|a\*|\?|\[ab\]|\[!a\]|\\a)`
	lines := rapid.StringMatching(`((!|#)?/?` + name + `(/` + name + `){0,2}/? ?\r?\n){0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		rules := ignoreRules{}
		for _, folder := range []string{".", "a"} {
			text := lines.Draw(t, folder)
			must(t, os.WriteFile(filepath.Join(root, folder, ignoreFile), []byte(text), 0o644))
			rules[folder] = parseIgnore(text)
		}
		ignored := slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
			return !slices.ContainsFunc(append(ancestors(folder), folder), rules.ignores)
		})
		same(t, "ignored", strings.Join(ignored, " "), strings.Join(strings.Fields(git(append([]string{"check-ignore"}, folders...)...)), " "))
	})
}

func FuzzIgnore(f *testing.F) {
	f.Add("build/\n!a/**/b\n\\#x \\ \n[!a-z]*", "a/b/c")
	f.Fuzz(func(t *testing.T, text, folder string) {
		if !(ignoreRules{".": parseIgnore(text + "\n*")}).ignores(folder) {
			t.Fatalf("a final * did not ignore %q", folder)
		}
	})
}

func FuzzParseStats(f *testing.F) {
	f.Add("41ed 0 2 1 2 90 90 W .//\n81a4 5 7 1 1 90.5 90.5 0 ./a\nb//\n0 0 0 0 0 0 0 0 .//\n100.N\n")
	f.Fuzz(func(t *testing.T, output string) {
		said, _ := parseReport(output)
		for _, found := range said.found {
			if !filepath.IsLocal(found.path) {
				t.Fatalf("accepted %q", found.path)
			}
		}
	})
}

func TestUndoingAStepTwiceIsOneUndo(t *testing.T) {
	f := newFixture(t, watched, DefaultLimits())
	f.sh("printf one > a")
	f.write("a", "two")
	first := f.undo(Request{})
	same(t, "the second undo's step", f.undo(Request{Step: first.Undone[0]}).Step, 0)
	f.undo(Request{Step: first.Step})
	same(t, "a, brought back", f.read("a"), "two")
	f.undo(Request{})
	same(t, "a, undone again", f.read("a"), "one")
}

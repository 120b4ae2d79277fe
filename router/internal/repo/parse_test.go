package repo

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codehands/router/internal/gate"
)

func TestPagesOfFiles(t *testing.T) {
	counts := []Match{{Path: "a", Count: 3}, {Path: "b", Count: 1}, {Path: "c", Count: 5}}
	for _, c := range []struct {
		offset, limit int
		files         string
		skip          int
	}{{0, 3, "a", 0}, {2, 2, "a b", 2}, {3, 9, "b c", 0}, {8, 1, "c", 4}, {9, 1, "", 0}} {
		if files, skip := filesOfPage(counts, c.offset, c.limit); strings.Join(files, " ") != c.files || skip != c.skip {
			t.Errorf("%+v: got %q after %d", c, files, skip)
		}
	}
}

func TestGlobs(t *testing.T) {
	for pattern, want := range map[string]string{
		"*.go":           "a.go src/b.go src/deep/c.go",
		"src/*.go":       "src/b.go",
		"deep/":          "src/deep/c.go src/deep/d.ts",
		"**/deep/*.ts":   "src/deep/d.ts",
		"!*.go":          "src/deep/d.ts",
		"!deep":          "a.go src/b.go",
		"!deep/":         "a.go src/b.go",
		"!src/deep":      "a.go src/b.go",
		"{a.go,**/d.ts}": "a.go src/deep/d.ts",
	} {
		g, err := parseGlob(pattern)
		paths := slices.DeleteFunc([]string{"a.go", "src/b.go", "src/deep/c.go", "src/deep/d.ts"}, func(rel string) bool { return !g.matches("src", rel) })
		if got := strings.Join(paths, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", pattern, got, err)
		}
	}
}

func TestIgnoredPathOnEverySystem(t *testing.T) {
	for _, line := range []string{
		`rg: DEBUG|ignore::walk|crates/ignore/src/walk.rs:2145: ignoring ./a/b c: Ignore(IgnoreMatch(Gitignore(Glob {`,
		`rg: DEBUG|ignore::walk|crates\ignore\src\walk.rs:2145: ignoring .\a\b c: Ignore(IgnoreMatch(Gitignore(Glob {`,
	} {
		if rel, _ := ignoredPath([]byte(line)); rel != "a/b c" {
			t.Errorf("got %q from %s", rel, line)
		}
	}
}

func TestDiffPastItsLimitStopsGit(t *testing.T) {
	var buffer cappedBuffer
	if _, err := buffer.Write(make([]byte, maxDiffBytes)); err != nil {
		t.Fatal(err)
	}
	if _, err := buffer.Write([]byte{0}); err == nil {
		t.Error("one more byte was taken")
	}
}

// What git and rg print comes from the sandbox, so it may be anything, cut anywhere.
func FuzzProgramOutput(f *testing.F) {
	f.Add([]byte("./a\x001:2:3:text\n./b\nc\x004-5-more\n"), uint(7))
	f.Add([]byte("2 R. N... 100644 100644 100644 a b R100 new\told\n? x\n"), uint(3))
	f.Add([]byte("diff --git a/f b/f\n--- a/f\n+++ \"b/f\"\n@@ -1 +1 @@ x\n-a\n\n1\t2\t\x00a\x00b\x00"), uint(0))
	f.Fuzz(func(t *testing.T, output []byte, cut uint) {
		rowsOf := func(chunks ...[]byte) (rows []row) {
			writer := byFile(func(_, rest []byte) error {
				if parsed, ok := parseRow(rest); ok {
					rows = append(rows, parsed)
				}
				return nil
			})
			for _, chunk := range chunks {
				_, _ = writer.Write(chunk)
			}
			return rows
		}
		at := cut % uint(len(output)+1)
		if whole, split := rowsOf(output), rowsOf(output[:at], output[at:]); !slices.Equal(whole, split) {
			t.Fatalf("%+v became %+v when cut at %d", whole, split, at)
		}
		var diff fileDiff
		for line := range bytes.Lines(output) {
			if file, ok := parseStatus(string(line)); ok && len(file.Code) != 2 {
				t.Fatalf("code %q", file.Code)
			}
			ignoredPath(line)
			diff.add(line, &git{})
		}
		_, _ = new(git).numbers(nil).Write(output)
	})
}

func TestStatusPastItsLimitIsStillCounted(t *testing.T) {
	var s status
	var page Page
	g := &git{Workspace: new(gate.Workspace)}
	for range maxStatusEntries + 1 {
		s.read("? new", g)
	}
	if s.addNotes(&page); s.changed != maxStatusEntries+1 || len(s.files) != maxStatusEntries || len(page.Notes) != 1 {
		t.Errorf("kept %d of %d, noting %q", len(s.files), s.changed, page.Notes)
	}
}

func TestOnlySoManyIgnoredPathsAreRemembered(t *testing.T) {
	skipped := Skipped{map[string]bool{}}
	for i := range maxSkipped + 1 {
		skipped.add(strconv.Itoa(i))
	}
	if !skipped.Has(strconv.Itoa(maxSkipped-1)) || skipped.Has(strconv.Itoa(maxSkipped)) {
		t.Errorf("%d are remembered", len(skipped.paths))
	}
}

package patchhelper

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"codehands/policy/fault"
)

func codexPatch(hunks string) string {
	return beginMarker + "\n*** Update File: f\n" + hunks + endMarker + lf
}

func unifiedPatch(hunks string) string { return DiffHeader("f", "f") + hunks }

func patched(text, patch string) (string, error) {
	files, err := Parse(patch, math.MaxInt)
	if err != nil {
		return "", err
	}
	text, _, err = files[0].Apply(text)
	return text, err
}

const twins = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n"

func TestPatches(t *testing.T) {
	for _, c := range []struct{ name, text, patch, want string }{
		{"an anchor picks the first match after it", twins, codexPatch("@@ class A:\n-    x\n+    y\n"), strings.Replace(twins, "x", "y", 1)},
		{"part of a line as an anchor", twins, codexPatch("@@ class A\n-    x\n+    y\n"), strings.Replace(twins, "x", "y", 1)},
		{"the anchor again as context", "a\nb\n", codexPatch("@@ a\n a\n-b\n"), "a\n"},
		{"lines that end with CR", "a\rb\r", codexPatch(" a\n+c\n"), "a\rc\rb\r"},
		{"anchors nest", twins, codexPatch("@@ class B:\n@@   def f():\n-    x\n"), strings.TrimSuffix(twins, "    x\n")},
		{"a later hunk settles an earlier one", "x\nm\nx\n", codexPatch("@@\n-x\n+y\n@@\n-m\n"), "y\nx\n"},
		{"two hunks for two places", "x\nx\n", codexPatch("@@\n-x\n+a\n@@\n-x\n+b\n"), "a\nb\n"},
		{"the end of the file settles it", "x\nx\n", codexPatch("-x\n+y\n*** End of File\n"), "x\ny\n"},
		{"adding after a last line with no ending", "a\r\nb", codexPatch("@@\n b\n+c\n"), "a\r\nb\r\nc"},
		{"adding before the first line", "a\r\nb\n", codexPatch("@@\n+z\n a\n"), "z\r\na\r\nb\n"},
		{"a heredoc around it", "a\n", "apply_patch <<'EOF'\n" + codexPatch("-a\n+b\n\n") + "EOF\n", "b\n"},
		{"saved on Windows", "a\n", utf8Mark + withEnding(codexPatch("@@\n-a\n+b\n"), crlf), "b\n"},
		{"a marker as content", "a\n", codexPatch(" a\n+*** End Patch\n"), "a\n*** End Patch\n"},
		{"line numbers settle it", "x\nx\nx\n", unifiedPatch("@@ -2 +2 @@\n-x\n+y\n"), "x\ny\nx\n"},
		{"wrong numbers and counts", "a\nb\nc\n", unifiedPatch("@@ -40,7 +40,1 @@\n a\n-b\n+B\n+C\n c\n"), "a\nB\nC\nc\n"},
		{"no numbers", "a\nb\n", unifiedPatch("@@ ... @@\n-b\n+c\n"), "a\nc\n"},
		{"no context", "a\nb\n", unifiedPatch("@@ -1,0 +2 @@\n+x\n"), "a\nx\nb\n"},
		{"a closed @@ line", twins, codexPatch("@@ class B: @@\n-    x\n"), strings.TrimSuffix(twins, "    x\n")},
		{"dots for numbers", "a\nb\n", codexPatch("@@ ... @@\n-a\n@@ @@\n-b\n+c\n"), "c\n"},
		{"balanced stars", "a\n", "*** Begin Patch ***\n*** Update File: f\n-a\n*** End Patch ***", ""},
		{"both kinds of header", "a\n", codexPatch(unifiedPatch("@@\n-a\n+b\n")), "b\n"},
		{"a heading with no numbers is an anchor", twins, unifiedPatch("@@ class B\n-    x\n"), strings.TrimSuffix(twins, "    x\n")},
		{"adding after a heading", "[a]\n[b]\n", unifiedPatch("@@ [a] @@\n+k=1\n"), "[a]\nk=1\n[b]\n"},
		{"a heading that is no line", "a\nb\n", unifiedPatch("@@ -x,y +x,y @@\n-b\n"), "a\n"},
		{"a heading that agrees with the number", twins, unifiedPatch("@@ -3 +3 @@ class A:\n-    x\n+    y\n"), strings.Replace(twins, "x", "y", 1)},
		{"a fence and prose", "a\n", "Here:\n```diff\n" + unifiedPatch("@@ -1 +1 @@\n-a\n+b\n\n") + "```\nDone.\n", "b\n"},
		{"a mail signature", "a\n", "Subject: x\n---\n f | 2\n\ndiff --git a/f b/f\n" + unifiedPatch("@@ -1 +1 @@\n-a\n+b\n") + "-- \n2.39.5\n", "b\n"},
		{"lines that look like a header", "-- a\nm\nn\n", unifiedPatch("@@ -1 +1 @@\n--- a\n+++ b\n@@ -3 +3 @@\n-n\n+o\n"), "++ b\nm\no\n"},
		{"adding the final newline", "a", unifiedPatch("@@ -1 +1 @@\n-a\n" + noNewlineMarker + "+a\n"), "a\n"},
		{"removing the final newline", "a\n", unifiedPatch("@@ -1 +1 @@\n-a\n+a\n" + noNewlineMarker), "a"},
		{"git's view of a byte order mark", "a\n", unifiedPatch("@@ -1 +1 @@\n-" + utf8Mark + "a\n+" + utf8Mark + "b\n"), "b\n"},
	} {
		if got, err := patched(c.text, c.patch); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRefusedPatches(t *testing.T) {
	for _, c := range []struct {
		name, text, patch string
		code              fault.Code
		says              string
	}{
		{"a repeated anchor", twins, codexPatch("@@   def f():\n-    x\n"), AmbiguousMatch, "line 3 and at line 6"},
		{"adding after a repeated anchor", "a\nb\na\n", codexPatch("@@ a\n+x\n"), AmbiguousMatch, "line 2 and at line 4"},
		{"two hunks for three places", "x\nx\nx\n", codexPatch("@@\n-x\n@@\n-x\n"), AmbiguousMatch, "hunk 2"},
		{"wrong numbers settle nothing", "x\na\nx\n", unifiedPatch("@@ -2 +2 @@\n-x\n"), AmbiguousMatch, "line 1 and at line 3"},
		{"a number above its heading settles nothing", twins, unifiedPatch("@@ -3 +3 @@ class B:\n-    x\n"), AmbiguousMatch, "line 3 and at line 6"},
		{"adding after a heading that is no line", "a\n", unifiedPatch("@@ in main\n+x\n"), NoMatch, "@@ line"},
		{"a link's new target", "", "diff --git a/f b/f\nindex 1..2 120000\n" + unifiedPatch("@@ -1 +1 @@\n-a\n+b\n"), InvalidPatch, "git apply"},
		{"out of order", "a\nb\n", codexPatch("@@\n-b\n@@\n-a\n"), NoMatch, "file order"},
		{"stale context", "size = 30\n", codexPatch("-size = 3\n"), NoMatch, "1|size = 30"},
		{"part of two lines as an anchor", twins, codexPatch("@@ class\n-    x\n"), NoMatch, "1|class A:"},
		{"past the end", "a\n", unifiedPatch("@@ -9,0 +10 @@\n+x\n"), NoMatch, "1 lines"},
		{"deleting a file that has more", "a\nb\n", DiffHeader("f", "") + "@@ -1 +0,0 @@\n-a\n", NoMatch, "does not remove"},
		{"prose", "", "please fix it", InvalidPatch, "not a patch"},
		{"cut off", "", beginMarker + "\n*** Update File: f\n-a\n", InvalidPatch, endMarker},
		{"empty", "", beginMarker + lf + endMarker, InvalidPatch, "no file"},
		{"no hunk", "", codexPatch(""), InvalidPatch, "no hunk"},
		{"no sign", "", codexPatch("@@\n-a\nb\n"), InvalidPatch, "line 5"},
		{"no plus", "", beginMarker + "\n*** Add File: f\n+a\nb\n" + endMarker, InvalidPatch, "line 4"},
		{"more after the end", "", codexPatch("-a\n") + "*** Delete File: g\n", InvalidPatch, "outside"},
		{"a hunk broken in two", "", unifiedPatch("@@ -1 +1 @@\n-a\n+b\nc\n-d\n"), InvalidPatch, "no hunk"},
		{"a binary change", "", "diff --git a/f b/f\nindex 1..2\nGIT binary patch\n", InvalidPatch, "git apply"},
		{"a link", "", "diff --git a/f b/f\nnew file mode 120000\n", InvalidPatch, "git apply"},
	} {
		if _, err := patched(c.text, c.patch); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v; want %s with %q", c.name, err, c.code, c.says)
		}
	}
}

const gitDiff = `diff --git a/old name b/new name
similarity index 100%
rename from old name
rename to new name
diff --git "a/caf\303\251" "b/caf\303\251"
new file mode 100755
index 0000000..1111111
--- /dev/null
+++ "b/caf\303\251"
@@ -0,0 +1,2 @@
+a` + "\r" + `
+b
\ No newline at end of file
diff --git i/other w/other
new file mode 100644
--- /dev/null
+++ w/other
@@ -0,0 +1 @@
+prefixes
diff --git a/run b/run
old mode 100755
new mode 100644
diff --git a/empty file b/empty file
deleted file mode 100644
index e69de29..0000000
--- a.txt.orig	2024-01-01 00:00:00
+++ a.txt	2024-01-01 00:00:01
@@ -1 +1 @@
-a
+b
`

func TestGitHeaders(t *testing.T) {
	// The last file has no "diff" line, as when a model joins two diffs.
	got, err := Parse(gitDiff, math.MaxInt)
	want := []FilePatch{
		{Operation: Move, Path: "old name", MovePath: "new name"},
		{Operation: Add, Path: "café", Content: "a\r\nb", Executable: new(true)},
		{Operation: Add, Path: "other", Content: "prefixes\n"},
		{Operation: Update, Path: "run", Executable: new(false)},
		{Operation: Delete, Path: "empty file"},
		{Operation: Update, Path: "a.txt"},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(FilePatch{})); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestNewFileWithSlips(t *testing.T) {
	files, err := Parse(beginMarker+"\n*** Add File: f\n@@\n+a\n\n+b\n\n*** End of File\n"+endMarker, math.MaxInt)
	if err != nil || files[0].Content != "a\n\nb\n" {
		t.Errorf("got %+v, %v", files, err)
	}
}

func TestRepetitiveFileIsRefusedNotSearchedForever(t *testing.T) {
	text := strings.Repeat(strings.Repeat("a\n", 2000)+strings.Repeat("b\n", 2000), 20)
	if _, err := patched(text, codexPatch(strings.Repeat("-a\n", 2001))); !fault.Is(err, fault.LimitReached) {
		t.Errorf("got %v", err)
	}
}

func fuzzPatches(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add("a\r\nb\n\ta\n", seed)
	}
	f.Fuzz(func(t *testing.T, text, patch string) {
		files, err := Parse(patch, math.MaxInt)
		if err != nil && !fault.Is(err, InvalidPatch) || err == nil && len(files) == 0 {
			t.Fatalf("got %d files and %v", len(files), err)
		}
		for _, file := range files {
			got, _, err := file.Apply(text)
			if added, removed := file.Lines(); err == nil && file.HasHunks() && added+removed == 0 && strings.TrimRight(got, "\r\n") != strings.TrimRight(text, "\r\n") {
				t.Fatalf("context alone changed the text to %q", got)
			}
		}
	})
}

func FuzzCodexPatch(f *testing.F) {
	fuzzPatches(f, codexPatch("*** Move to: g\n@@ a\n-b\n+c\n\n@@\n+d\n@@\n   a\n+  e\n*** End of File\n*** Add File: h\n+x\n*** Delete File: i\n"))
}

func FuzzUnifiedDiff(f *testing.F) {
	fuzzPatches(f, gitDiff, unifiedPatch("@@ -1,2 +1,2 @@\n a\n-b\n+c\n@@ -3,0 +4 @@\n+d\n"+noNewlineMarker))
}

func largeText() string {
	var text strings.Builder
	for i := 0; text.Len() < 10<<20; i++ {
		fmt.Fprintf(&text, "\tvalue%d := compute(%d)\r\n\t}\r\n", i, i%97)
	}
	return text.String()
}

func BenchmarkTenMegabytes(b *testing.B) {
	text := largeText()
	edit := func(old string) func() {
		return func() { _, _, _ = ApplyEdits(text, []Edit{{OldText: old, NewText: "x"}}) }
	}
	diff := func(after string) func() {
		before, after2 := []byte(text), []byte(after)
		return func() { Diff(before, after2, 1<<16) }
	}
	for name, run := range map[string]func(){
		"exact edit":      edit("value150000 "),
		"loose edit":      edit("    value150000 := "),
		"failed edit":     edit("valeu150000 := compute("),
		"patch":           func() { _, _ = patched(text, codexPatch(" \tvalue150000 := compute(38)\n+x\n")) },
		"diff of a line":  diff(strings.Replace(text, "value150000 ", "x", 1)),
		"diff of many":    diff(strings.ReplaceAll(text, "(7)", "(8)")),
		"diff of half":    diff(strings.ReplaceAll(text, "value", "x")),
		"diff of another": diff(strings.ReplaceAll(text, "\t", " ")),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}

package patchhelper

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"codehands/policy/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "300")
	m.Run()
}

// storedFile is a file of distinct lines, with any encoding and any endings.
type storedFile struct {
	encoding     Encoding
	encodingName string
	lines        []string
}

func drawFile(t *rapid.T) storedFile {
	head := rapid.SampledFrom([]string{"", utf8Mark, utf16LEMark, utf16BEMark}).Draw(t, "mark")
	file := storedFile{encodingName: rapid.SampledFrom([]string{"", "", "windows-1252"}).Draw(t, "encoding")}
	file.encoding, _ = EncodingOf([]byte(head), file.encodingName)
	words := []string{"", "café", "\tx", " y  "}
	if file.encoding.IsUTF8() {
		words = append(words, "caf\xe9", "語", "a\rb")
	}
	for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
		word, ending := rapid.SampledFrom(words).Draw(t, "word"), rapid.SampledFrom([]string{lf, crlf}).Draw(t, "ending")
		file.lines = append(file.lines, fmt.Sprintf("%s<%d>%s", word, i, ending))
	}
	// With no LF left in the file, a CR would be a line ending.
	if last := len(file.lines) - 1; rapid.Bool().Draw(t, "unterminated") && (last > 0 || !strings.Contains(file.lines[0], "a\rb")) {
		file.lines[last] = withoutEnding(file.lines[last])
	}
	return file
}

func (f storedFile) bytes(t *rapid.T, lines []string) []byte {
	raw, err := f.encoding.Encode([]byte(strings.Join(lines, "")))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestOnlyTheNamedBytesChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := drawFile(t)
		target := rapid.IntRange(0, len(file.lines)-1).Draw(t, "target")
		from, to := rapid.IntRange(0, target).Draw(t, "from"), rapid.IntRange(target+1, len(file.lines)).Draw(t, "to")
		want := slices.Clone(file.lines)
		want[target] = strings.Replace(want[target], "<", "née<", 1)
		old, wanted := withoutEndings(file.lines[from:to]), withoutEndings(want[from:to])
		hunk := prefixed(" ", old[:target-from]) + prefixed("-", old[target-from:][:1]) + prefixed("+", wanted[target-from:][:1]) + prefixed(" ", old[target-from+1:])

		raw := file.bytes(t, file.lines)
		text, encoding, err := Open(raw, file.encodingName)
		if err != nil {
			t.Fatal(err)
		}
		edit := func(oldText, newText string) (string, error) {
			edited, _, err := ApplyEdits(string(text), []Edit{{OldText: oldText, NewText: newText}})
			return edited, err
		}
		spaced := func(lines []string) string { return strings.Join(lines, " \n") + " " }
		for name, change := range map[string]func() (string, error){
			"edit":         func() (string, error) { return edit(strings.Join(old, lf), strings.Join(wanted, lf)) },
			"loose edit":   func() (string, error) { return edit(spaced(old), spaced(wanted)) },
			"Codex patch":  func() (string, error) { return patched(string(text), codexPatch("@@\n"+hunk)) },
			"unified diff": func() (string, error) { return patched(string(text), unifiedPatch("@@ -1 +1 @@\n"+hunk)) },
		} {
			changed, err := change()
			if got, _ := encoding.Encode([]byte(changed)); err != nil || !bytes.Equal(got, file.bytes(t, want)) {
				t.Fatalf("%s: got %q, %v; want %q", name, changed, err, want)
			}
		}
		if got, err := Rewrite(raw, WithLF(strings.Join(want, "")), file.encodingName); err != nil || !bytes.Equal(got, file.bytes(t, want)) {
			t.Fatalf("rewrite: got %q, %v; want %q", got, err, want)
		}
		if got, err := Append(raw, "more\n", file.encodingName); err != nil || !bytes.HasPrefix(got, raw) ||
			WithLF(string(encoding.Decode(got))) != WithLF(string(text))+"more\n" {
			t.Fatalf("append: got %q, %v", got, err)
		}
	})
}

func prefixed(prefix string, lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(prefix + line + lf)
	}
	return out.String()
}

func TestDiffsApply(t *testing.T) {
	line := rapid.OneOf(rapid.SampledFrom([]string{"", "}", "-- a", "++ b", strings.Repeat("w", 700)}), rapid.StringMatching(`[a-z]{2}`))
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, rapid.SampledFrom([]int{0, 300}).Draw(t, "least"), 400).Draw(t, "lines")
		changed := slices.Clone(lines)
		for range rapid.IntRange(0, 90).Draw(t, "changes") {
			at := rapid.IntRange(0, len(changed)).Draw(t, "at")
			changed = slices.Replace(changed, at, min(at+rapid.IntRange(0, 2).Draw(t, "cut"), len(changed)), rapid.SliceOfN(line, 0, 2).Draw(t, "new")...)
		}
		before, after := strings.Join(lines, lf), strings.Join(changed, lf)
		diff := Diff([]byte(before), []byte(after), math.MaxInt)
		if diff.Added-diff.Removed != len(splitLines(after))-len(splitLines(before)) || (diff.Hunks == "") != (before == after) {
			t.Fatalf("+%d -%d in\n%s", diff.Added, diff.Removed, diff.Hunks)
		}
		if got, err := patched(before, unifiedPatch(diff.Hunks)); before != after && (err != nil || got != after) {
			t.Fatalf("got %q, %v from\n%s", got, err, diff.Hunks)
		}
		if cut := Diff([]byte(before), []byte(after), 100); !strings.HasPrefix(diff.Hunks, cut.Hunks) || cut.Added != diff.Added || cut.Truncated != (len(diff.Hunks) > 100) {
			t.Fatalf("cut to %+v", cut)
		}
	})
}

func TestManyChangesAreCountedExactly(t *testing.T) {
	for name, number := range map[string]func(int) int{"distinct": func(i int) int { return i }, "repetitive": func(i int) int { return i % 10 }} {
		var before strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&before, "line %d\n", number(i))
		}
		if diff := Diff([]byte(before.String()), []byte(strings.ReplaceAll(before.String(), "7\n", "x\n")), 0); diff.Added != 1000 || diff.Removed != 1000 {
			t.Errorf("%s lines: +%d -%d", name, diff.Added, diff.Removed)
		}
	}
}

func TestWhatCannotBeSavedIsRefused(t *testing.T) {
	for raw, want := range map[string]fault.Code{"a\x00b": BinaryFile, utf16LEMark + "a\x00\x00\xd8": fault.Unsupported, utf32LEMark + "a\x00\x00\x00": BinaryFile} {
		if _, _, err := Open([]byte(raw), ""); !fault.Is(err, want) {
			t.Errorf("%q: got %v, want %s", raw, err, want)
		}
	}
	for _, name := range []string{"windows-1252", "klingon"} {
		if _, err := Rewrite(nil, "語", name); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

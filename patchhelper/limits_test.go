package patchhelper

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"codehands/policy/fault"
)

func allocatedMegabytes(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

func numberedLines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestRefusalsComeBeforeTheWork(t *testing.T) {
	edit := func(text, old, wanted string) func() error {
		return func() error {
			_, _, err := ApplyEdits(text, []Edit{{OldText: old, NewText: wanted, ReplaceAll: true}})
			return err
		}
	}
	patch := func(text, patch string) func() error {
		return func() error { _, err := patched(text, patch); return err }
	}
	longFile, manyFiles := strings.Repeat(lf, maxFileLines)+"x", codexPatch("+\n"+strings.Repeat(deleteMarker+" g\n", 200_000))
	mixed := []byte(crlf + longFile)
	for _, c := range []struct {
		name string
		run  func() error
		code fault.Code
		says string
	}{
		{"growth by CRLF", edit(strings.Repeat("a\r\n", 1<<20), "a", strings.Repeat(lf, 40)), fault.TooLarge, "64 MB"},
		{"a long oldText", edit("a", strings.Repeat("b\n", maxSentLines+1), ""), fault.TooLarge, "1 million lines"},
		{"a long newText", edit("a", " a", strings.Repeat("b\n", maxSentLines+1)), fault.TooLarge, "1 million lines"},
		{"no match in a long file", edit(longFile, "y\nz", ""), NoMatch, "repo_query"},
		{"patching a long file", patch(longFile, codexPatch("-x\n")), fault.TooLarge, "4 million lines"},
		{"a long patch", patch("", codexPatch(strings.Repeat("+\n", maxSentLines-2))), fault.TooLarge, "1 million lines"},
		{"many files", func() error { _, err := Parse(manyFiles, 50); return err }, fault.LimitReached, "200001 files"},
		{"rewriting mixed endings", func() error { _, err := Rewrite(mixed, "a\n", ""); return err }, fault.TooLarge, "preserveLineEndings"},
	} {
		var err error
		if used := allocatedMegabytes(func() { err = c.run() }); used > 16 || !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v after %d MB; want %s with %q", c.name, err, used, c.code, c.says)
		}
	}
}

func TestADiffHoldsOnlyAStretchOfLines(t *testing.T) {
	before := []byte("a" + strings.Repeat(lf, 8<<20) + "b\n")
	after := []byte("c" + strings.Repeat(lf, 8<<20) + "d\n")
	var diff Difference
	if used := allocatedMegabytes(func() { diff = Diff(before, after, 1000) }); used > 64 || diff.Added != 2 || diff.Removed != 2 || diff.Truncated {
		t.Errorf("got %+v after %d MB", diff, used)
	}
}

func TestADiffStaysAlignedAcrossStretches(t *testing.T) {
	before := numberedLines(comparedAtOnce+1000, "%d\n")
	after := strings.NewReplacer("\n7\n", "\n7\nnew\nnew\n", fmt.Sprintf("\n%d\n", comparedAtOnce-1), "\nx\n", fmt.Sprintf("\n%d\n", comparedAtOnce+900), lf).Replace(before)
	diff := Diff([]byte(before), []byte(after), math.MaxInt)
	if got, err := patched(before, unifiedPatch(diff.Hunks)); err != nil || got != after || diff.Added != 3 || diff.Removed != 2 {
		t.Errorf("got %v from +%d -%d in\n%.2000s", err, diff.Added, diff.Removed, diff.Hunks)
	}
}

func TestALoneMatchIsSearchedForOnce(t *testing.T) {
	looks := 0
	edit := Edit{OldText: "b", NewText: "c", Indivisible: func(string, int) bool { looks++; return false }}
	if got, _, err := ApplyEdits("a b", []Edit{edit}); got != "a c" || err != nil || looks != 2 { // once at each end
		t.Errorf("got %q, %v after %d looks", got, err, looks)
	}
}

func TestLooseEditsAreLimitedByTheFilesSize(t *testing.T) {
	text := "\ta b\n" + strings.Repeat("x", MaxReworkedBytes/maxEdits)
	_, _, err := ApplyEdits(text, slices.Repeat([]Edit{{OldText: "a  b", NewText: "a  b"}}, maxEdits))
	if !fault.Is(err, fault.LimitReached) || !strings.Contains(err.Error(), "at most 255") {
		t.Errorf("got %v", err)
	}
}

func TestManyPartialAnchorsAreNamedAsTheCause(t *testing.T) {
	_, err := patched(numberedLines(7000, "%d of many\n"), codexPatch(numberedLines(7000, "@@ %d of\n+x\n")))
	if !fault.Is(err, fault.LimitReached) || !strings.Contains(err.Error(), "quote whole lines") {
		t.Errorf("got %v", err)
	}
}

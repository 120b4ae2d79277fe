package e2e

import (
	"fmt"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// partialChanges are the calls that add text to a file whose last line is n=1.
func partialChanges(path, added string) map[string]harness.Args {
	return map[string]harness.Args{
		"fs_edit":       editingEdit(path, "n=1\n", "n=1\n"+added+"\n"),
		"fs_applyPatch": editingPatch("*** Update File: " + path + "\n n=1\n+" + added + "\n"),
		"fs_writeFile":  {"path": path, "content": added + "\n", "append": true},
	}
}

func TestAnEncryptedFileIsOnlyChangedWhole(t *testing.T) {
	const locked = "\x88\x7d\x1c\nn=1\n"
	b := suiteStart(t, func(site *harness.Site) {
		site.Write("a", locked)
		site.Write("b", locked)
		site.Configure(harness.Args{"encryptedFileMarkers": []string{"887d1c"}})
	})
	for tool, args := range partialChanges("a", "more") {
		b.refuses(tool, args, "FILE_ENCRYPTED", "export it again")
	}
	b.holds("a", locked)
	b.Must("fs_writeFile", harness.Args{"path": "a", "content": "plain\n"})
	b.holds("a", "plain\n")
	b.Must("fs_applyPatch", editingPatch("*** Update File: b\n*** Move to: c\n"))
	b.holds("c", locked)
	b.Must("fs_applyPatch", editingPatch("*** Delete File: c\n"))
}

func TestEncodingsAreNotMixedUnasked(t *testing.T) {
	const latin, stray = "caf\xe9\nn=1\n", "thé \xff\nn=1\n"
	b := suiteStart(t, func(*harness.Site) {})
	for tool, args := range partialChanges("menu", "é") {
		b.Write("menu", latin)
		b.refuses(tool, args, "INVALID_ARGUMENT", "pass its encoding")
		b.holds("menu", latin)
		b.Must(tool, partialChanges("menu", "e")[tool])
		b.holds("menu", latin+"e\n")

		b.Write("menu", stray)
		b.Must(tool, args)
		b.holds("menu", stray+"é\n")
		if tool == "fs_applyPatch" { // it takes no encoding
			continue
		}
		for encoding, want := range map[string]string{"latin1": "\xe9\n", "utf-8": "é\n"} {
			b.Write("menu", latin)
			args["encoding"] = encoding
			b.Must(tool, args)
			b.holds("menu", latin+want)
		}
	}
}

func TestADryRunRefusesWhatTheRealOneWould(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) { site.Write("a", strings.Repeat("a", 8192)) })
	for _, body := range []string{"*** Add File: p\n+x\n*** Add File: p/q\n+x\n", "*** Add File: p/q/r\n+x\n*** Update File: a\n*** Move to: p\n"} {
		patch := editingPatch(body)
		patch["dryRun"] = true
		b.refuses("fs_applyPatch", patch, "NOT_A_DIRECTORY", "both a file and the folder")
	}
	b.Must("fs_applyPatch", editingPatch("*** Add File: p\n+x\n*** Add File: pq/r\n+x\n"))
	growth := []harness.Args{{"oldText": "a", "newText": filler(4097), "replaceAll": true}}
	b.refuses("fs_edit", harness.Args{"path": "a", "edits": growth, "dryRun": true}, "TOO_LARGE", "32 MB")
}

func TestAPatchMayNameALargeFileOnlySoOften(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) { site.Write("f", "0\n"+strings.Repeat(filler(1023)+"\n", 1024)) })
	counting := func(parts int) harness.Args {
		var body strings.Builder
		for i := range parts {
			fmt.Fprintf(&body, "*** Update File: f\n-%d\n+%d\n", i, i+1)
		}
		args := editingPatch(body.String())
		args["maxFiles"] = 500
		return args
	}
	b.refuses("fs_applyPatch", counting(257), "LIMIT_REACHED", "under one header")
	if b.Must("fs_applyPatch", counting(3)); !strings.HasPrefix(b.Read("f"), "3\n") {
		t.Error("the parts did not build on each other")
	}
}

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/cmd/internal/harness"
)

func conventionsFiles(site *harness.Site) { site.Write("a.txt", "one\ntwo\n") }

func TestInputIsForgiven(t *testing.T) {
	b := suiteStart(t, conventionsFiles)
	b.gives("fs_readFile", harness.Args{"requests": `[{"path":"a.txt","fromLine":"2","toLine":null}]`}, harness.Args{"content": "two\n"})
	b.gives("fs_readFile", harness.Args{"path": "a.txt", "fromLine": 2, "toLine": 0, "offset": 0, "maxBytes": 0, "maxChars": 0, "workspace": ""}, harness.Args{"content": "two\n"})
	b.Must("fs_writeFile", harness.Args{"path": "b.json", "content": `[ {"a": 1} ]`})
	b.holds("b.json", `[ {"a": 1} ]`)

	b.refuses("fs_writeFile", harness.Args{"requests": []harness.Args{{"path": "c", "content": ""}, {"path": "a.txt", "content": "", "mode": "append"}}},
		"INVALID_ARGUMENT", "requests[1]", "mode", "append, force")
	b.refuses("fs_writeFile", harness.Args{"path": "a.txt"}, "INVALID_ARGUMENT", "content is required")
	b.has(b.Must("wait", harness.Args{"ms": "5"}), harness.Args{"waited": 5})
	if b.holds("a.txt", "one\ntwo\n"); b.Exists("c") {
		t.Error("part of a refused call ran")
	}
}

func TestItemsShareOneWindow(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		conventionsFiles(site)
		site.Write("big.txt", strings.Repeat("a \"quoted\" line\n", 20_000))
		site.Write("4k.txt", strings.Repeat("x", 4096))
	})
	big := harness.Args{"path": "big.txt", "maxChars": 1_000_000}
	result := b.Call("fs_readFile", harness.Args{"requests": []harness.Args{big, {"path": "a.txt"}, {"path": "gone"}, big}})
	b.has(result, harness.Args{
		"results.1.content": "one\ntwo\n", "results.2.success": false, "results.2.path": b.Path("gone"),
		"results.0.truncated": true, "results.0.nextFromLine": result.Get("results.3.nextFromLine"),
	})
	if size := utf8.RuneCountInString(result.Text); result.IsError || size < 59_000 || size > 61_500 {
		t.Errorf("isError is %v, with %d characters", result.IsError, size)
	}
	if small := b.Must("fs_readFile", harness.Args{"path": "4k.txt"}); small.Size > 4096+400 || len(small.Content) != 1 || small.Structured != nil {
		t.Errorf("a 4 KB read took %d bytes", small.Size)
	}
}

func TestAFailedTestIsNeverCommitted(t *testing.T) {
	b := suiteStart(t, conventionsFiles)
	write := harness.Args{"tool": "fs_writeFile", "args": harness.Args{"path": "committed", "content": ""}}
	for _, test := range []harness.Args{{"command": "exit 1"}, {"command": "sleep 30", "waitMs": 1}} {
		result := b.Call("batch", harness.Args{"calls": []harness.Args{{"tool": "process_run", "args": test}, write}})
		b.has(result, harness.Args{"success": false, "total": 2, "results.0.success": false, "results.1.skipped": true})
		if result.IsError || b.Exists("committed") {
			t.Errorf("%v: %s", test, result.Text)
		}
	}
	b.Call("batch", harness.Args{"stopOnError": false, "calls": []harness.Args{{"tool": "fs_readFile", "args": harness.Args{"path": "gone"}}, write}})
	b.holds("committed", "")
	for _, tool := range []string{"batch", "workspace_set", "view_image"} {
		b.refuses("batch", harness.Args{"calls": []harness.Args{{"tool": tool}}}, "INVALID_ARGUMENT", "by itself")
	}
}

func TestNothingRunsUntilTheWholeBatchIsApproved(t *testing.T) {
	b := suiteStart(t, conventionsFiles)
	args := harness.Args{"calls": []harness.Args{
		{"tool": "fs_writeFile", "args": harness.Args{"path": "log", "content": "first\n", "append": true}},
		{"tool": "process_run", "args": harness.Args{"command": "echo second >> log", "sandbox": "off"}},
	}}
	refused := b.Call("batch", args)
	b.has(refused, harness.Args{"results.0.skipped": true, "results.1.error.code": "APPROVAL_REQUIRED"})
	if !refused.IsError || b.Exists("log") {
		t.Fatalf("part of it ran: %s", refused.Text)
	}
	b.MustRun("approve", refused.String("results.1.error.approvalId"))
	b.Must("batch", args)
	b.holds("log", "first\nsecond\n")
}

func TestDisabledToolsAreNeitherListedNorCallable(t *testing.T) {
	b := suiteStart(t, conventionsFiles)
	listed := func() bool {
		return slices.ContainsFunc(b.Tools(), func(tool *mcp.Tool) bool { return tool.Name == "fs_remove" })
	}
	before := listed()
	b.Configure(harness.Args{"disabledTools": []string{"fs_remove"}})
	if !before || listed() {
		t.Errorf("listed before: %v; after: %v", before, listed())
	}
	b.refuses("fs_remove", harness.Args{"path": "a.txt"}, "TOOL_DISABLED")
	b.refuses("batch", harness.Args{"calls": []harness.Args{{"tool": "fs_remove", "args": harness.Args{"path": "a.txt"}}}}, "TOOL_DISABLED")
	b.holds("a.txt", "one\ntwo\n")
}

func TestReadingAHugeFileLeavesMemoryFlat(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Write("huge.log", strings.Repeat("an early line\n", 10_000))
	if err := os.Truncate(site.Path("huge.log"), 2<<30); err != nil { // sparse, so it takes no disk
		t.Fatal(err)
	}
	site.Shell("seq 100 >> huge.log")
	server := site.Start()
	b := suiteBed{t, site, site.HTTP()}
	b.gives("fs_readFile", harness.Args{"path": "huge.log"}, harness.Args{"fromLine": 1, "nextFromLine": 1429, "truncated": true})
	b.gives("fs_readFile", harness.Args{"path": "huge.log", "fromLine": -20}, harness.Args{"content": site.Shell("seq 81 100"), "eof": true})
	b.gives("fs_readFile", harness.Args{"path": "huge.log", "fromLine": 9999, "toLine": 9999}, harness.Args{"content": "an early line\n", "nextFromLine": 10_000})
	peaksBelow(t, server, usualMegabytes)
}

func TestAnEncryptedFileIsNamedAsSuch(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		site.Write("plan.docx", "\x88\x7d\x1cscrambled")
		site.Configure(harness.Args{"encryptedFileMarkers": []string{"887d1c"}})
	})
	b.refuses("fs_readFile", harness.Args{"path": "plan.docx"}, "FILE_ENCRYPTED", "export it again")
}

func TestASecretIsMaskedAcrossPageEdges(t *testing.T) {
	const secret = "zq8Kx2vLm9Rw4TnB7yHc"
	b := suiteStart(t, func(site *harness.Site) {
		site.Write(".env", "API_SECRET="+secret+"\n")
		site.Write("notes.txt", "the key is "+secret+", keep it\n")
	})
	whole := b.readAll(harness.Args{"path": "notes.txt"})
	if paged := b.readAll(harness.Args{"path": "notes.txt", "maxBytes": 7}); paged != whole || strings.Contains(whole, secret) {
		t.Errorf("whole %q, paged %q", whole, paged)
	}
	if failed := b.Call("fs_readFile", harness.Args{"path": "notes.txt", "encoding": secret}); !failed.IsError || strings.Contains(failed.Text, secret) {
		t.Errorf("an error shows it: %s", failed.Text)
	}
}

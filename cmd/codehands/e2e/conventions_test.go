package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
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
	b.refuses("wait", harness.Args{"ms": 30_001}, "INVALID_ARGUMENT", "30000")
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

// conventionsCalls has a call of every default tool, which does something real
// in a workspace prepared by conventionsProject.
func conventionsCalls(workspace string) map[string]harness.Args {
	in := func(name string) string { return filepath.Join(workspace, name) }
	return map[string]harness.Args{
		"workspace_list":     {},
		"workspace_set":      {"workspace": workspace},
		"fs_readFile":        {"path": in("a.txt")},
		"fs_writeFile":       {"path": in("new.txt"), "content": "new"},
		"fs_edit":            {"path": in("edit.txt"), "edits": []harness.Args{{"oldText": "old", "newText": "new"}}},
		"fs_applyPatch":      {"cwd": workspace, "patch": "*** Begin Patch\n*** Add File: added.txt\n+new\n*** End Patch\n"},
		"fs_createDirectory": {"path": in("folder")},
		"fs_readDirectory":   {"path": workspace, "details": true},
		"fs_walk":            {"path": workspace},
		"fs_getMetadata":     {"path": in("a.txt")},
		"fs_copy":            {"sourcePath": in("a.txt"), "destinationPath": in("copy.txt")},
		"fs_move":            {"sourcePath": in("move.txt"), "destinationPath": in("moved.txt")},
		"fs_remove":          {"path": in("remove.txt")},
		"fs_transfer":        {"direction": "upload", "path": in("upload.bin")},
		"view_image":         {"path": in("dot.gif")},
		"repo_query":         {"mode": "search", "query": "one", "path": workspace},
		"process_run":        {"command": "touch ran", "cwd": workspace},
		"process_start":      {"command": "touch started", "cwd": workspace},
		"process_read":       {"processId": "none"},
		"process_write":      {"processId": "none", "input": "x"},
		"process_signal":     {"processId": "none"},
		"process_terminate":  {"processId": "none"},
		"process_list":       {},
		"http_request":       {"method": "GET", "url": "http://127.0.0.1:1/", "saveAs": in("page.html"), "workspace": workspace},
		"batch":              {"calls": []harness.Args{{"tool": "fs_writeFile", "args": harness.Args{"path": in("batched.txt"), "content": "new"}}}},
		"wait":               {"ms": 0},
		"history_list":       {"workspace": workspace},
		"history_undo":       {"workspace": workspace},
		"skill_read":         {"workspace": workspace},
		"notes":              {"action": "write", "name": "task", "goal": "A goal", "workspace": workspace},
	}
}

func conventionsProject(site *harness.Site) {
	site.Write("a.txt", "one private line\n")
	for _, name := range []string{"edit.txt", "move.txt", "remove.txt"} {
		site.Write(name, "old\n")
	}
	site.Write("dot.gif", "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
}

// callEveryTool fails for a listed tool that conventionsCalls lacks, so that a new one joins the sweeps.
func (b suiteBed) callEveryTool(check func(*mcp.Tool, harness.Result)) {
	b.Helper()
	calls := conventionsCalls(b.Workspace)
	for _, tool := range b.Tools() {
		args, known := calls[tool.Name]
		if !known {
			b.Errorf("add a call of %s to conventionsCalls", tool.Name)
			continue
		}
		result := b.Call(tool.Name, args)
		if result.Code() == "INVALID_ARGUMENT" {
			b.Errorf("the call of %s is out of date: %s", tool.Name, result.Text)
		}
		check(tool, result)
	}
}

func (b suiteBed) fingerprint() string {
	return b.Shell(`find . | sort; find . -type f -exec cksum {} + | sort`)
}

func TestNoToolReachesAWorkspaceThatWasRemoved(t *testing.T) {
	b := suiteStart(t, conventionsProject)
	b.Must("fs_writeFile", harness.Args{"path": "undoable.txt", "content": "a step"})
	b.Configure(harness.Args{"workspaces": []string{}})
	before := b.fingerprint()
	needsNoWorkspace := []string{"workspace_list", "wait", "process_list", "process_read", "process_write", "process_signal", "process_terminate"}
	b.callEveryTool(func(tool *mcp.Tool, result harness.Result) {
		if !result.IsError && !slices.Contains(needsNoWorkspace, tool.Name) || strings.Contains(result.Text, "private") {
			t.Errorf("%s answered %s", tool.Name, result.Text)
		}
	})
	if diff := cmp.Diff(before, b.fingerprint()); diff != "" {
		t.Error(diff)
	}
}

func TestAReadOnlyWorkspaceGetsOnlyTheToolsThatRead(t *testing.T) {
	b := suiteStart(t, conventionsProject)
	b.Must("fs_writeFile", harness.Args{"path": "undoable.txt", "content": "a step"})
	b.Configure(harness.Args{"workspaces": []harness.Args{{"path": b.Workspace, "readOnly": true}}})
	before, calls := b.fingerprint(), conventionsCalls(b.Workspace)
	b.callEveryTool(func(tool *mcp.Tool, result harness.Result) {
		if calls[tool.Name]["processId"] != nil {
			return
		}
		if reads := tool.Annotations.ReadOnlyHint; reads && result.Failed() || !reads && result.Code() != "READ_ONLY" {
			t.Errorf("%s answered %s", tool.Name, result.Text)
		}
	})
	if diff := cmp.Diff(before, b.fingerprint()); diff != "" {
		t.Error(diff)
	}
}

func TestStructuredContentIsTheSameObjectAndObeysItsSchema(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		conventionsProject(site)
		site.InitGit()
		site.Configure(harness.Args{"structuredContent": true})
	})
	obeys := func(tool *mcp.Tool, result harness.Result) {
		if diff := cmp.Diff(harness.Decode[any](result), result.Structured); diff != "" {
			t.Errorf("%s: the two parts differ\n%s", tool.Name, diff)
		}
		if err := conventionsValidate(tool.OutputSchema, result.Structured); err != nil {
			t.Errorf("%s: %v in %s", tool.Name, err, result.Text)
		}
	}
	b.callEveryTool(func(tool *mcp.Tool, result harness.Result) {
		obeys(tool, result)
		obeys(tool, b.Call(tool.Name, harness.Args{"noSuchField": 1}))
	})
}

// conventionsValidate is stricter than the schema: it refuses a field that is not declared.
func conventionsValidate(declared, value any) error {
	var schema jsonschema.Schema
	encoded, _ := json.Marshal(declared)
	if err := json.Unmarshal(encoded, &schema); err != nil || schema.Type != "object" {
		return fmt.Errorf("the schema is %s", encoded)
	}
	var seal func(*jsonschema.Schema)
	seal = func(s *jsonschema.Schema) {
		if s.Items != nil {
			seal(s.Items)
		}
		for _, property := range s.Properties {
			s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
			seal(property)
		}
	}
	seal(&schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

func TestAHugeFileIsReadInFlatMemory(t *testing.T) {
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
	if peak := server.Megabytes("VmHWM"); peak > 100 {
		t.Errorf("the router grew to %.0f MB", peak)
	}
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

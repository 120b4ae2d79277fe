package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/cmd/internal/harness"
)

// conventionsCalls has a call of every tool, which does something real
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
		"mcp_search":         {},
		"mcp_call":           {"server": "mounted", "tool": "pid"},
		"desktop_screenshot": {"workspace": workspace},
		"desktop_open":       {"path": in("a.txt")},
		"desktop_notify":     {"message": "hello", "workspace": workspace},
		"image_convert":      {"sourcePath": in("dot.gif"), "destinationPath": in("dot.png")},
	}
}

func conventionsProject(site *harness.Site) {
	site.Write("a.txt", "one private line\n")
	for _, name := range []string{"edit.txt", "move.txt", "remove.txt"} {
		site.Write(name, "old\n")
	}
	site.Write("dot.gif", "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
}

// turnOnEveryTool mounts a server, and puts stand-ins in place of the desktop's programs.
// Each of those notes its run in the workspace.
func turnOnEveryTool(t *testing.T, site *harness.Site) {
	conventionsProject(site)
	bin := filepath.Join(site.Home, "bin")
	for _, program := range []string{"notify-send", "xdg-open", "grim"} {
		site.Write(filepath.Join(bin, program), "#!/bin/sh\ncd '"+site.Workspace+"'; [ ${0##*/} = grim ] && exec cp dot.gif $1; touch desktop-ran\n")
	}
	site.Shell("chmod +x " + bin + "/*")
	site.Write(filepath.Join(site.Home, ".profile"), "PATH="+bin+":"+os.Getenv("PATH"))
	mounted := harness.Args{"command": harness.Node(t).Path, "args": []string{"--input-type=commonjs", "-e", gatewayStandIn}}
	site.Configure(harness.Args{"desktop": true, "env": harness.Args{"WAYLAND_DISPLAY": "stand-in"}, "mcpServers": harness.Args{"mounted": mounted}})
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
	b := suiteStart(t, func(site *harness.Site) { turnOnEveryTool(t, site) })
	b.Must("fs_writeFile", harness.Args{"path": "undoable.txt", "content": "a step"})
	b.Configure(harness.Args{"workspaces": []string{}})
	before := b.fingerprint()
	needsNoWorkspace := []string{"workspace_list", "wait", "process_list", "process_read", "process_write", "process_signal", "process_terminate", "mcp_search", "mcp_call"}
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
	b := suiteStart(t, func(site *harness.Site) { turnOnEveryTool(t, site) })
	b.Must("fs_writeFile", harness.Args{"path": "undoable.txt", "content": "a step"})
	b.Configure(harness.Args{"workspaces": []harness.Args{{"path": b.Workspace, "readOnly": true}}})
	before, calls := b.fingerprint(), conventionsCalls(b.Workspace)
	b.callEveryTool(func(tool *mcp.Tool, result harness.Result) {
		if calls[tool.Name]["processId"] != nil || tool.Name == "mcp_call" { // they work in no workspace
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

func TestAReadOnlyCredentialGetsOnlyTheToolsThatRead(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) { turnOnEveryTool(t, site) })
	all, before := b.Tools(), b.fingerprint()
	reader := harness.NewHTTPClient(t, b.URL("/mcp"), harness.Headers(b.OAuthToken("--read-only")))
	calls := conventionsCalls(b.Workspace)
	for _, tool := range all {
		mayCall := tool.Annotations.ReadOnlyHint && tool.Name != "desktop_screenshot"
		if result := reader.Call(tool.Name, calls[tool.Name]); !mayCall && result.Code() != "READ_ONLY" && result.Code() != "UNSUPPORTED" {
			t.Errorf("%s answered %s", tool.Name, result.Text)
		}
	}
	if diff := cmp.Diff(before, b.fingerprint()); diff != "" {
		t.Error(diff)
	}
}

func TestStructuredContentIsTheSameObjectAndObeysItsSchema(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		turnOnEveryTool(t, site)
		site.InitGit()
		site.Configure(harness.Args{"structuredContent": true})
	})
	obeys := func(tool *mcp.Tool, result harness.Result) {
		if diff := cmp.Diff(result.Decode[any](), result.Structured); diff != "" {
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

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/cmd/internal/harness"
)

// officialClient connects through the official TypeScript client. For HTTP it starts the server.
func officialClient(t *testing.T, site *harness.Site, transport string, modern bool) *harness.Client {
	t.Helper()
	settings := harness.Args{"modern": modern, "binary": harness.Binary(t)}
	if transport == "http" {
		site.Start()
		settings["url"], settings["token"] = site.URL("/mcp"), site.Token()
	}
	return officialConnect(t, site, settings)
}

func officialConnect(t *testing.T, site *harness.Site, settings harness.Args) *harness.Client {
	t.Helper()
	encoded, _ := json.Marshal(settings)
	script, err := os.ReadFile("testdata/official_client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	node := harness.Node(t, "--input-type=module", "-e", string(script))
	node.Env = append(slices.Clone(site.Env), "OFFICIAL_CLIENT="+string(encoded))
	return harness.NewStdioClient(t, node)
}

// officialRun runs a command that must succeed, waiting for it however slow the machine is.
func officialRun(t *testing.T, client *harness.Client, command string) string {
	t.Helper()
	result := client.Call("process_run", harness.Args{"command": command})
	if result.Get("results.0.status") != "running" {
		if result.Failed() {
			t.Fatalf("%s: %s", command, result.Text)
		}
		return result.Text
	}
	job := harness.Args{"processId": result.String("results.0.processId"), "untilExit": true, "waitMs": 45000}
	for !result.Bool("results.0.exited") {
		result = client.Must("process_read", job)
	}
	if result.Int("results.0.exitCode") != 0 {
		t.Fatalf("%s: %s", command, result.Text)
	}
	return result.Text
}

func officialExpect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("want %q in %s", want, got)
	}
}

// With structuredContent on, the client checks every result against its tool's output schema.
func TestOfficialClientCallsEveryToolInBothProtocols(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "stdio"} {
		for _, modern := range []bool{false, true} {
			t.Run(fmt.Sprint(transport, " modern=", modern), func(t *testing.T) {
				t.Parallel()
				site := harness.New(t)
				site.Configure(harness.Args{"structuredContent": true})
				site.InitGit()
				client := officialClient(t, site, transport, modern)
				uncalled := client.Tools()
				officialTour(t, site, func(tool string, args harness.Args) harness.Result {
					t.Helper()
					uncalled = slices.DeleteFunc(uncalled, func(listed *mcp.Tool) bool { return listed.Name == tool })
					return client.Must(tool, args)
				})
				for _, tool := range uncalled {
					t.Errorf("the tour leaves out %s", tool.Name)
				}
				if transport == "stdio" {
					site.MustRun("stop")
					officialExpect(t, client.Must("request_user_input", harness.Args{"message": "Still there?"}).Text, "STILL THERE?")
				}
				if missing := client.Call("fs_readFile", harness.Args{"path": "missing"}); !missing.IsError || missing.Code() != "NOT_FOUND" {
					t.Errorf("a failure came through as %s", missing.Text)
				}
				if log := site.MustRun("logs", "--json"); !strings.Contains(log, `"`+transport+`"`) || strings.Contains(log, "WHICH COLOUR") {
					t.Errorf("want the transport in the log, and not the user's answer:\n%s", log)
				}
			})
		}
	}
}

func officialTour(t *testing.T, site *harness.Site, call func(string, harness.Args) harness.Result) {
	t.Helper()
	type args = harness.Args
	expect := func(tool string, with args, want string) { t.Helper(); officialExpect(t, call(tool, with).Text, want) }
	expect("workspace_list", args{}, site.Workspace)
	expect("workspace_set", args{"workspace": "project"}, `"branch":"main"`)
	expect("request_user_input", args{"message": "Which colour?"}, `"value":"WHICH COLOUR?"`)

	expect("fs_createDirectory", args{"path": "src"}, `"created":true`)
	expect("fs_writeFile", args{"path": "src/a.txt", "content": "one\n"}, `"written":true`)
	expect("fs_edit", args{"path": "src/a.txt", "edits": []args{{"oldText": "one", "newText": "two"}}}, "+two")
	expect("fs_applyPatch", args{"patch": "*** Begin Patch\n*** Update File: src/a.txt\n@@\n-two\n+three\n*** End Patch\n"}, `"update"`)
	expect("fs_copy", args{"sourcePath": "src/a.txt", "destinationPath": "b.txt"}, `"copied":true`)
	expect("fs_move", args{"sourcePath": "b.txt", "destinationPath": "c.txt"}, `"moved":true`)
	expect("fs_remove", args{"path": "c.txt"}, `"removed":true`)
	expect("history_list", args{}, "fs_remove")
	expect("history_undo", args{}, "c.txt")
	expect("fs_readFile", args{"path": "c.txt"}, "three")
	expect("fs_getMetadata", args{"path": "c.txt"}, `"size":6`)
	expect("fs_readDirectory", args{"path": "src"}, "a.txt")
	expect("fs_walk", args{"path": "."}, "src/a.txt")
	expect("repo_query", args{"mode": "search", "query": "three"}, "src/a.txt")
	expect("fs_transfer", args{"direction": "download", "path": "c.txt"}, site.URL("/"))
	site.Write("dot.gif", "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
	if image := call("view_image", args{"path": "dot.gif"}); len(image.Content) != 2 || string(image.Content[1].Data) != site.Read("dot.gif") {
		t.Errorf("view_image gave %+v", image.Content)
	}
	site.Write(".agents/skills/release/SKILL.md", "---\nname: release\ndescription: How to release\n---\nTag it.\n")
	expect("skill_read", args{"name": "release"}, "Tag it.")
	expect("notes", args{"action": "write", "name": "tour", "goal": "Call everything"}, "revision")
	expect("batch", args{"calls": []args{{"tool": "process_run", "args": args{"command": "echo $((6*7))"}}}}, `"stdout":"42\n"`)
	expect("process_run", args{"command": "cat c.txt"}, `"stdout":"three\n"`)
	expect("wait", args{"ms": 3100}, "waited") // long enough to be streamed
	officialServerAndREPL(t, call)
}

func officialServerAndREPL(t *testing.T, call func(string, harness.Args) harness.Result) {
	t.Helper()
	type args = harness.Args
	expect := func(tool string, with args, want string) { t.Helper(); officialExpect(t, call(tool, with).Text, want) }
	serve := `require("http").createServer((_, out) => out.end("served")).listen(8123)`
	server := call("process_start", args{"command": "node", "args": []string{"-e", serve}, "waitForPort": 8123}).String("results.0.processId")
	expect("http_request", args{"method": "GET", "url": "http://127.0.0.1:8123/"}, `"body":"served"`)
	expect("process_run", args{"command": `node -e 'fetch("http://127.0.0.1:8123/").then(r => r.text()).then(console.log)'`}, `"stdout":"served\n"`)
	expect("process_list", args{}, server)
	expect("process_terminate", args{"processId": server}, `"wasRunning":true`)

	repl := call("process_start", args{"command": "node", "args": []string{"-i"}, "tty": true, "waitFor": ">"}).String("results.0.processId")
	expect("process_write", args{"processId": repl, "input": "console.log(6*7); for(;;);\n", "waitFor": "42"}, "42")
	expect("process_signal", args{"processId": repl}, `"signalSent":true`)
	expect("process_read", args{"processId": repl, "waitFor": "interrupted", "waitMs": 30000}, "interrupted")
	expect("process_write", args{"processId": repl, "input": "111*111\n", "waitFor": "12321"}, "12321")
}

// officialProject is someone else's project, fetched with its dependencies from
// the registries that this machine's tools are set to use.
type officialProject struct{ name, fetch, install, file, old, broken, test string }

var officialProjects = []officialProject{
	{
		name:    "go",
		fetch:   `cp -R "$(go mod download -json github.com/gofrs/flock@v0.8.1 >/dev/null; go env GOMODCACHE)"/github.com/gofrs/flock@v0.8.1/. .; chmod -R u+w .`,
		install: "[ -e go.mod ] || go mod init github.com/gofrs/flock; go get gopkg.in/check.v1@v1.0.0-20201130134442-10cb98267c6c",
		file:    "flock.go", old: "return f.path\n}\n\n// Locked", broken: "return \"\"\n}\n\n// Locked",
		test: "go test -vet=off .",
	},
	{
		name:    "npm",
		fetch:   `tar -xzf "$(npm pack --silent minimist@1.2.8)" --strip-components=1; rm *.tgz; npm pkg delete devDependencies; echo node_modules > .gitignore`,
		install: "npm install --save-dev --no-audit --no-fund tape@4",
		file:    "index.js", old: "return true; }\n\treturn (/^[-+]", broken: "return false; }\n\treturn (/^[-+]",
		test: "npx tape 'test/*.js'",
	},
}

func (project officialProject) site(t *testing.T) *harness.Site {
	t.Helper()
	site := harness.New(t)
	site.Shell(project.fetch)
	site.InitGit()
	return site
}

// work installs, breaks the tests, mends them and commits.
func (project officialProject) work(t *testing.T, site *harness.Site, client *harness.Client) {
	t.Helper()
	edit := func(from, to string) {
		client.Must("fs_edit", harness.Args{"path": project.file, "edits": []harness.Args{{"oldText": from, "newText": to}}})
	}
	officialRun(t, client, project.install)
	officialExpect(t, client.Must("fs_readFile", harness.Args{"path": project.file}).String("results.0.content"), project.old)
	edit(project.old, project.broken)
	officialRun(t, client, "! "+project.test)
	edit(project.broken, project.old)
	client.Must("fs_writeFile", harness.Args{"path": project.file, "content": "\n// Checked.\n", "append": true})
	officialRun(t, client, project.test+" && git add -A && git commit -m 'Check it'")
	officialExpect(t, site.Shell("git --git-dir=.git show HEAD -- "+project.file), "+// Checked.")
}

func TestOfficialClientWorksOnRealProjects(t *testing.T) {
	t.Parallel()
	for _, project := range officialProjects {
		for _, transport := range []string{"http", "stdio"} {
			t.Run(project.name+" over "+transport, func(t *testing.T) {
				t.Parallel()
				site := project.site(t)
				project.work(t, site, officialClient(t, site, transport, false))
			})
		}
	}
}

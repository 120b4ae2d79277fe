package e2e

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

const secretsValue = "plum-Tree-8841-kqzv"

// The token is put together here so that no scanner takes this file for a leak.
func secretsToken() string { return "ghp_" + strings.Repeat("Zq7x", 9) }

func secretsPlaceholder(t *testing.T, text string) string {
	t.Helper()
	found := regexp.MustCompile(`\[secret:\w+]`).FindString(text)
	if found == "" {
		t.Fatalf("no placeholder in %s", text)
	}
	return found
}

// secretsWatcher fails the test if any eight characters in a row of a secret show.
func secretsWatcher(t *testing.T, values ...string) func(where, text string) {
	return func(where, text string) {
		t.Helper()
		for _, value := range values {
			for i := 0; i+8 <= len(value); i++ {
				if at := strings.Index(text, value[i:i+8]); at >= 0 {
					t.Errorf("%s shows a secret: %s", where, text[max(0, at-100):min(len(text), at+60)])
					break
				}
			}
		}
	}
}

func TestSecretsSurviveBeingWrittenBack(t *testing.T) {
	site := harness.New(t)
	config := func(port int) string { return fmt.Sprintf("token=%s\r\nport=%d\r\n", secretsToken(), port) }
	site.Write("app.conf", config(1))
	site.InitGit()
	site.Write(".env", "API_KEY="+secretsValue+"\nPORT=3000\n")
	site.Start()
	masked := site.HTTP().Must("fs_readFile", harness.Args{"path": "app.conf"}).String("results.0.content")
	token := secretsPlaceholder(t, masked)
	site.Restart()
	client := site.HTTP()

	for port, step := range []struct {
		tool string
		args harness.Args
	}{
		2: {"fs_writeFile", harness.Args{"path": "app.conf", "content": strings.Replace(masked, "port=1", "port=2", 1)}},
		3: {"fs_edit", harness.Args{"path": "app.conf", "edits": []harness.Args{{"oldText": token + "\nport=2", "newText": token + "\nport=3"}}}},
		4: {"fs_applyPatch", harness.Args{"patch": "*** Begin Patch\n*** Update File: app.conf\n@@\n token=" + token + "\n-port=3\n+port=4\n*** End Patch"}},
	} {
		if step.tool == "" {
			continue
		}
		if client.Must(step.tool, step.args); site.Read("app.conf") != config(port) {
			t.Errorf("after %s the file holds %q", step.tool, site.Read("app.conf"))
		}
	}
	if client.Must("fs_writeFile", harness.Args{"path": "copy.conf", "content": token}); site.Read("copy.conf") != secretsToken() {
		t.Error("a tracked file's secret was not restored in another file")
	}

	env := client.Must("fs_readFile", harness.Args{"path": ".env"}).String("results.0.content")
	private := secretsPlaceholder(t, env)
	cat := client.Must("process_start", harness.Args{"command": "cat"}).String("results.0.processId")
	for tool, args := range map[string]harness.Args{
		"fs_writeFile":  {"path": "public.txt", "content": private},
		"fs_edit":       {"path": "app.conf", "edits": []harness.Args{{"oldText": "port=4", "newText": private}}},
		"fs_applyPatch": {"patch": "*** Begin Patch\n*** Add File: public.txt\n+" + private + "\n*** End Patch"},
		"process_run":   {"command": "cat > public.txt", "stdin": private},
		"process_start": {"command": "echo '" + token + "' > public.txt"},
		"process_write": {"processId": cat, "input": private},
		"http_request":  {"method": "GET", "url": "http://localhost:1/", "headers": harness.Args{"X-Key": private}},
	} {
		if got := client.Call(tool, args); got.Code() != "SECRET_PLACEHOLDER" || site.Exists("public.txt") {
			t.Errorf("%s: %s", tool, got.Text)
		}
	}
	if got := client.Must("process_run", harness.Args{"command": ". ./.env; echo ${#API_KEY} $PORT"}); got.String("results.0.stdout") != "19 3000\n" {
		t.Errorf("a command must get the real file: %s", got.Text)
	}
}

func TestSecretsShowNowhere(t *testing.T) {
	site := harness.New(t)
	raw := make([]byte, 610)
	_, _ = rand.Read(raw)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: raw}))
	keyLines := strings.Split(key, "\n")
	keyLines = keyLines[1 : len(keyLines)-2]
	site.Write("services/api/.env.local", "API_KEY="+secretsValue+"\n")
	site.Write("AGENTS.md", "Log in with "+secretsValue+"\n")
	site.Write("key.pem", key)
	site.Write("long.txt", strings.Repeat("a ", 95)+secretsToken()+strings.Repeat(" needle "+secretsValue, 300)+"\n")
	site.Write("wide.txt", "\xff\xfe"+strings.Join(strings.Split("x "+secretsValue+"\n", ""), "\x00")+"\x00")
	site.InitGit()
	site.Shell("git commit -q --allow-empty -m 'use " + secretsToken() + "'")
	server, client := site.Start(), site.HTTP()
	site.Write("notes.txt", "ours is "+site.Token()+"\n")
	watch := secretsWatcher(t, append(keyLines, secretsValue, secretsToken()[4:], site.Token()[10:])...)
	call := func(tool string, args harness.Args) harness.Result {
		t.Helper()
		got := client.Call(tool, args)
		if code := got.Code(); code == "INVALID_ARGUMENT" || code == "UNKNOWN_TOOL" {
			t.Fatalf("%s %v: %s", tool, args, got.Text)
		}
		watch(fmt.Sprintf("%s %v", tool, args), got.Text)
		return got
	}

	for _, path := range []string{"AGENTS.md", "services/api/.env.local", "key.pem", "long.txt", "wide.txt", "notes.txt"} {
		for _, window := range []harness.Args{{}, {"offset": 12, "maxBytes": 11}, {"offset": 200, "maxBytes": 15}, {"fromLine": -3}, {"maxChars": 205}, {"lineNumbers": true}} {
			window["path"] = path
			call("fs_readFile", window)
		}
		call("fs_edit", harness.Args{"path": path, "edits": []harness.Args{{"oldText": "API_KEY=plum\nLog in with x", "newText": ""}}})
		call("process_run", harness.Args{"command": "cat " + strings.Replace(path, "wide", "long", 1), "maxStdoutChars": 410})
	}
	for _, query := range []string{"needle", "API_KEY", "PRIVATE", "Zq7x", `^.{64}$`, `=$`, "^x"} {
		call("repo_query", harness.Args{"mode": "search", "query": query, "patternType": "regex", "contextLines": 2, "includeIgnored": true})
	}
	call("repo_query", harness.Args{"mode": "overview"})
	if got := call("repo_query", harness.Args{"mode": "scan", "maxResults": 1000}); !strings.Contains(got.Text, `{"path":"key.pem","line":2,"kind":"private-key"}`) || !strings.Contains(got.Text, `"AGENTS.md"`) {
		t.Errorf("scan: %.500s", got.Text)
	}
	call("process_run", harness.Args{"command": "grep -rn . key.pem; git log -p -- key.pem; seq 9000; echo error: $(cat AGENTS.md); seq 9000; true --token=hush-hush-flag"})
	client.Must("process_start", harness.Args{"command": "true " + secretsToken()}) // its own result repeats what the caller sent
	call("process_list", harness.Args{})
	job := call("process_start", harness.Args{"command": "head -c 22 AGENTS.md; read go; tail -c +23 AGENTS.md; cat key.pem", "waitFor": "Log in"}).String("results.0.processId")
	call("process_write", harness.Args{"processId": job, "input": "\n", "waitFor": "END"})
	for _, args := range []harness.Args{{"untilExit": true}, {"maxBytes": 21}, {"tailLines": 3}, {"grep": "[a-z]"}} {
		args["processId"] = job
		call("process_read", args)
	}
	call("process_start", harness.Args{"command": `node -e "require('http').createServer((_, out) => out.setHeader('x-key', (text = fs.readFileSync('AGENTS.md', 'utf8').trim())).end(text)).listen(8000)"`, "waitForPort": 8000})
	if got := call("http_request", harness.Args{"method": "GET", "url": "http://localhost:8000/?token=hush-hush-flag", "maxResponseBytes": 22}); got.Int("results.0.status") != http.StatusOK {
		t.Error(got.Text)
	}

	call("fs_edit", harness.Args{"path": "AGENTS.md", "edits": []harness.Args{{"oldText": "Log in", "newText": "Sign in"}}})
	step := call("process_run", harness.Args{"command": "sed -i 7d key.pem; echo PORT=1 >> services/api/.env.local"}).Int("step")
	for offset := 0; offset < 1200; offset += 61 {
		call("repo_query", harness.Args{"mode": "changes", "includeDiff": true, "diffOffset": offset, "maxDiffChars": 61})
	}
	call("history_list", harness.Args{})
	call("history_list", harness.Args{"step": step})
	call("history_undo", harness.Args{"dryRun": true})
	watch = secretsWatcher(t, append(keyLines, secretsValue, secretsToken()[4:], "hush-hush-flag")...)
	watch("the terminal", server.Output())
	site.Stop()
	watch("the audit log", site.Shell("cat "+site.State.Path("audit", "*")))
	for _, command := range [][]string{{"logs"}, {"history"}, {"history", fmt.Sprint(step)}, {"history", fmt.Sprint(step - 1)}} {
		watch(fmt.Sprint(command), site.Run(command...).Stdout)
	}
}

func TestSecretsAreLearntAsEnvFilesChange(t *testing.T) {
	site, remote := harness.New(t), harness.BehindPrefix(t)
	site.Attach(remote)
	site.Start()
	client := site.HTTP()
	for workspace, files := range map[string]*harness.Site{"project": site, "far": remote.Site} {
		files.Write("api/main.go", "")
		for i, script := range []string{
			"true", "echo KEY=$V > .env", "echo KEY=$V > .env", "echo KEY=$V > api/.env", "mkdir -p a/b; echo KEY=$V > a/b/.env",
			"mkdir -p node_modules/a; echo KEY=$V >'node_modules/a/.env'", // learnt only because the command names it
		} {
			value := rand.Text()
			got := client.Must("process_run", harness.Args{"workspace": workspace, "command": script + "; echo $V", "env": harness.Args{"V": value}})
			if masked := !strings.Contains(got.String("results.0.stdout"), value); masked != (i > 0) {
				t.Errorf("%s, %s: %s", workspace, script, got.Text)
			}
		}
	}
	for _, files := range []*harness.Site{site, remote.Site} {
		for _, envFile := range []string{".env", "api/.env.local", "new/a/b/c/d/e/.env"} {
			value := rand.Text()
			client.Must("fs_readFile", harness.Args{"path": files.Path("api/main.go")})
			files.Write(envFile, "KEY="+value)
			files.Write("a.txt", value)
			secretsPlaceholder(t, client.Must("fs_readFile", harness.Args{"path": files.Path("a.txt")}).Text)
		}
	}
}

func TestASecretInAFilesNameIsMaskedAndStillLeadsThere(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		site.Write(".env", "API_KEY="+secretsValue+"\n")
		site.Write("cache/"+secretsValue+".json", "{}")
	})
	watch := secretsWatcher(t, secretsValue)
	name := b.Must("fs_readDirectory", harness.Args{"path": "cache"}).String("results.0.entries.0.fileName")
	for tool, args := range map[string]harness.Args{
		"fs_walk": {}, "fs_readFile": {"path": "cache/" + name}, "fs_writeFile": {"path": "cache/" + name, "content": "[]"},
		"repo_query": {"mode": "search", "query": "json", "searchIn": "path"}, "process_run": {"command": "chmod +x cache/*"},
	} {
		watch(tool, b.Must(tool, args).Text)
	}
	watch("history_list", b.Must("history_list", harness.Args{}).Text)
	b.holds("cache/"+secretsValue+".json", "[]")
}

func TestAPasswordThatIsTheProjectsNameLeavesPathsAlone(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		site.Workspace += "-shop-2024"
		site.Write(".env", "DB_PASSWORD=project-shop-2024\n")
		site.Configure(harness.Args{"workspaces": []string{site.Workspace}})
	})
	secretsPlaceholder(t, b.gives("fs_readFile", harness.Args{"path": ".env"}, harness.Args{"path": b.Path(".env")}).Text)
}

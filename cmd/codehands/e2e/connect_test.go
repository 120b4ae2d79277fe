package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"codehands/cmd/internal/harness"
)

func connectSettings(site *harness.Site) string {
	folder := map[string]string{"linux": ".config", "darwin": "Library/Application Support"}[runtime.GOOS]
	return filepath.Join(site.Home, folder)
}

func TestConnectWritesAnEntryThatWorksAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Write("a.txt", "hello")
	site.Env = append(site.Env, "CLAUDE_CONFIG_DIR=", "COPILOT_HOME=")
	for _, c := range []struct{ client, file, key string }{
		{"claude-desktop", filepath.Join(connectSettings(site), "Claude/claude_desktop_config.json"), "mcpServers"},
		{"claude-code", filepath.Join(site.Home, ".claude.json"), "mcpServers"},
		{"cursor", filepath.Join(site.Home, ".cursor/mcp.json"), "mcpServers"},
		{"vscode", filepath.Join(connectSettings(site), "Code/User/mcp.json"), "servers"},
		{"vscode", filepath.Join(site.Home, ".copilot/mcp-config.json"), "mcpServers"},
	} {
		head := "{\r\n\t// mine\r\n\t\"big\": 12345678901234567890,\r\n\t\"" + c.key + "\": {\r\n\t\t\"other\": {\"command\": \"x\"}, // keep\r\n"
		site.Write(c.file, "\uFEFF"+head+"\t},\r\n}\r\n")
		site.MustRun("connect", c.client)
		once := site.Read(c.file)
		site.MustRun("connect", c.client)
		if !strings.HasPrefix(once, "\uFEFF"+head) || site.Read(c.file) != once {
			t.Errorf("%s became:\n%s\nand then:\n%s", c.file, once, site.Read(c.file))
		}

		document, err := hujson.Parse([]byte(strings.TrimPrefix(once, "\uFEFF")))
		if err != nil {
			t.Fatal(err)
		}
		document.Standardize()
		var entry struct {
			Command string
			Args    []string
		}
		if err := json.Unmarshal(document.Find("/"+c.key+"/codehands").Pack(), &entry); err != nil || !filepath.IsAbs(entry.Command) {
			t.Fatalf("%s: entry %+v, %v", c.client, entry, err)
		}
		server := exec.CommandContext(t.Context(), entry.Command, entry.Args...)
		server.Env = site.Env
		if got := harness.NewStdioClient(t, server).Must("fs_readFile", harness.Args{"path": "a.txt"}).String("results.0.content"); got != "hello" {
			t.Errorf("%s read %q", c.client, got)
		}
	}
}

func TestConnectUpdatesItsEntryAndLeavesABrokenFileAlone(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Env = append(site.Env, "CODEHANDS_HOME="+string(site.State))
	file := filepath.Join(site.Home, ".cursor/mcp.json")
	site.MustRun("connect", "cursor")
	if !json.Valid([]byte(site.Read(file))) {
		t.Errorf("a new file is not plain JSON:\n%s", site.Read(file))
	}

	site.Write(file, `{"mcpServers": {"codehands": {"command": "/old", "env": {"MINE": "1"}}}}`)
	site.MustRun("connect", "cursor")
	if text := site.Read(file); strings.Contains(text, "/old") || !strings.Contains(text, `"MINE": "1", "CODEHANDS_HOME"`) || !strings.Contains(text, `["stdio"]`) {
		t.Errorf("updated to %s", text)
	}

	site.Write(file, `{"mcpServers": {"codehands": {"command": "/old", "args": [ "stdio", "~/app"]}}}`)
	site.MustRun("connect", "cursor")
	if text := site.Read(file); strings.Contains(text, "/old") || !strings.Contains(text, `[ "stdio", "~/app"]`) {
		t.Errorf("an entry with a folder became %s", text)
	}

	for _, broken := range []string{`{"mcpServers": {`, `{"mcpServers": []}`, `[]`, `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", strings.Repeat(" ", 64<<20+1)} {
		site.Write(file, broken)
		setupWant(t, site.Run("connect", "cursor"), 1, "was left as it is")
		if site.Read(file) != broken {
			t.Errorf("%.20s was changed", broken)
		}
	}
	setupWant(t, site.Run("connect", "vs-code"), 1, `did you mean "vscode"?`)
}

func TestConnectCodexKeepsItsConfig(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	file := filepath.Join(site.Home, ".codex/config.toml")
	const mine = "# mine\nmodel = \"m\" # why\n\n# my server\n[mcp_servers.other]\n# how\ncommand = 'x' # keep\nargs = []\nunheard_of = 1\n"
	site.Write(file, mine)
	site.MustRun("connect", "codex")
	site.MustRun("connect", "codex")
	if text := site.Read(file); !strings.HasPrefix(text, mine) {
		t.Errorf("config.toml became:\n%s", text)
	}
	if listed := site.Shell("'" + harness.Codex(t).Binary + "' mcp get codehands"); !strings.Contains(listed, harness.Binary(t)) {
		t.Errorf("Codex sees:\n%s", listed)
	}
}

func TestConnectAWebClientPrintsTheWayIn(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	setupWant(t, site.Run("connect", "chatgpt"), 0, "codehands start --tunnel tailscale", "Developer mode")
	site.Configure(harness.Args{"publicUrl": "https://hands.example.com"})
	setupWant(t, site.Run("connect", "claude"), 0, "https://hands.example.com/mcp", "█▀▀▀▀▀█", "passphrase")
	site.Configure(harness.Args{"publicUrl": nil})
	site.Start()
	setupWant(t, site.Run("connect", "chatgpt"), 0, "End the running `codehands start`")
}

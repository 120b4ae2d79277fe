// Package connect tells MCP clients how to reach CodeHands: by an entry in a
// local client's own config, or by steps for the owner to follow in a web one.
package connect

import (
	"cmp"
	"os"
	"path/filepath"
)

// Client is an MCP client that CodeHands knows how to set up.
type Client struct {
	Name  string // on the command line
	Title string
	// Steps are what the owner does next. For a web client they are all there is.
	Steps []string
	Web   bool
	files func(Places) []serverFile // nil for Codex, which edits its own file
}

// Places are the folders in which clients keep their settings.
type Places struct {
	Home     string
	Settings string // ~/.config, ~/Library/Application Support or %APPDATA%
	Getenv   func(string) string
}

// OwnersPlaces returns this user's.
func OwnersPlaces() (Places, error) {
	home, noHome := os.UserHomeDir()
	settings, noSettings := os.UserConfigDir()
	return Places{home, settings, os.Getenv}, cmp.Or(noHome, noSettings)
}

// Clients lists them all.
func Clients() []Client {
	return []Client{
		{Name: "chatgpt", Title: "ChatGPT", Web: true, Steps: []string{
			"On chatgpt.com, open Settings and turn on Developer mode.",
			"Create an app named CodeHands with that URL, and choose OAuth.",
			"On the CodeHands page that opens, give your passphrase and allow it.",
			"In a new chat, pick CodeHands from the + menu.",
		}},
		{Name: "claude", Title: "claude.ai", Web: true, Steps: []string{
			"On claude.ai, open Connectors and choose Add custom connector.",
			"Name it CodeHands, paste that URL, and choose Connect.",
			"On the CodeHands page that opens, give your passphrase and allow it.",
			"In a new chat, turn CodeHands on. The phone apps get it too.",
		}},
		{Name: "claude-desktop", Title: "Claude Desktop", files: claudeDesktopFiles,
			Steps: []string{"Quit Claude Desktop completely, then open it again."}},
		{Name: "claude-code", Title: "Claude Code", files: claudeCodeFiles,
			Steps: []string{"Start a new Claude Code session; /mcp lists codehands."}},
		{Name: "codex", Title: "Codex",
			Steps: []string{"Start a new Codex session; /mcp lists codehands."}},
		{Name: "cursor", Title: "Cursor", files: cursorFiles,
			Steps: []string{"Restart Cursor, and check that codehands is on in its MCP settings."}},
		{Name: "vscode", Title: "VS Code", files: vscodeFiles,
			Steps: []string{"Reload VS Code, and trust codehands when it asks."}},
	}
}

// claudeDesktopFiles prefers the folder of Windows' packaged app, which ignores the usual one.
func claudeDesktopFiles(p Places) []serverFile {
	folder := filepath.Join(p.Settings, "Claude")
	if local := p.Getenv("LOCALAPPDATA"); local != "" {
		if packages, _ := filepath.Glob(filepath.Join(local, "Packages", "Claude_*", "LocalCache", "Roaming", "Claude")); len(packages) > 0 {
			folder = packages[0]
		}
	}
	return []serverFile{{path: filepath.Join(folder, "claude_desktop_config.json"), key: "mcpServers"}}
}

func claudeCodeFiles(p Places) []serverFile {
	folder := cmp.Or(p.Getenv("CLAUDE_CONFIG_DIR"), p.Home)
	return []serverFile{{path: filepath.Join(folder, ".claude.json"), key: "mcpServers", transport: "stdio"}}
}

func cursorFiles(p Places) []serverFile {
	return []serverFile{{path: filepath.Join(p.Home, ".cursor", "mcp.json"), key: "mcpServers", transport: "stdio"}}
}

// vscodeFiles has two, because VS Code is moving from its own file to the one that it shares with Copilot.
func vscodeFiles(p Places) []serverFile {
	copilot := cmp.Or(p.Getenv("COPILOT_HOME"), filepath.Join(p.Home, ".copilot"))
	return []serverFile{
		{path: filepath.Join(p.Settings, "Code", "User", "mcp.json"), key: "servers", transport: "stdio"},
		{path: filepath.Join(copilot, "mcp-config.json"), key: "mcpServers", transport: "stdio", tools: []string{"*"}},
	}
}

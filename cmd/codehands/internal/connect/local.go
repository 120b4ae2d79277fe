package connect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"codehands/router/config/jsonc"
)

const (
	serverName   = "codehands"
	maxFileBytes = 64 << 20 // Claude Code keeps its history in the same file
)

// Launch is how a local client starts CodeHands.
type Launch struct {
	Binary string // absolute, since desktop apps do not get the shell's PATH
	State  string // for CODEHANDS_HOME; empty for the usual folder
	// Codex finds a Codex binary, and is called only for that client.
	Codex func() (string, error)
}

// A serverFile is a JSON file that lists MCP servers by name under one key.
type serverFile struct {
	path, key string
	transport string
	tools     []string
}

type serverEntry struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Tools   []string `json:"tools,omitempty"`
}

// Register adds CodeHands to a local client's config, and returns the files that now name it.
func (c Client) Register(ctx context.Context, places Places, launch Launch) (paths []string, err error) {
	if c.files == nil {
		return registerWithCodex(ctx, places, launch)
	}
	for _, file := range c.files(places) {
		if err := file.register(launch); err != nil {
			return paths, fmt.Errorf("%s was left as it is: %w; correct it and try again", file.path, err)
		}
		paths = append(paths, file.path)
	}
	return paths, nil
}

func (f serverFile) register(launch Launch) error {
	before, err := jsonc.ReadFile(f.path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(bytes.Trim(before, "\uFEFF \t\r\n")) == 0 {
		before = []byte("{}")
	}
	document, err := jsonc.Parse(before)
	if err != nil {
		return err
	}
	if err := f.setEntry(document, launch); err != nil || bytes.Equal(document.Bytes(), before) {
		return err
	}
	return jsonc.WriteFile(f.path, document.Bytes())
}

// setEntry keeps whatever the owner has added to an earlier entry of ours, such as folders after "stdio".
func (f serverFile) setEntry(document *jsonc.Document, launch Launch) error {
	servers := "/" + f.key
	ours := servers + "/" + serverName
	entry := serverEntry{f.transport, launch.Binary, []string{"stdio"}, f.tools}
	err := document.Ensure("", f.key, struct{}{})
	if document.Root.Find(ours+"/command") == nil {
		err = cmp.Or(err, document.Set(servers, serverName, entry))
	} else {
		err = cmp.Or(err, document.Set(ours, "command", entry.Command))
	}
	var subcommand string
	if first := document.Root.Find(ours + "/args/0"); first == nil || jsonc.Decode(first, &subcommand) != nil || subcommand != entry.Args[0] {
		err = cmp.Or(err, document.Set(ours, "args", entry.Args))
	}
	if launch.State != "" {
		err = cmp.Or(err, document.Ensure(ours, "env", struct{}{}), document.Set(ours+"/env", "CODEHANDS_HOME", launch.State))
	}
	return err
}

// registerWithCodex has Codex edit its own TOML, which it does without losing comments.
func registerWithCodex(ctx context.Context, places Places, launch Launch) ([]string, error) {
	home := cmp.Or(places.Getenv("CODEX_HOME"), filepath.Join(places.Home, ".codex"))
	binary, err := launch.Codex()
	if err := cmp.Or(err, os.MkdirAll(home, 0o700)); err != nil {
		return nil, err
	}
	args := []string{"mcp", "add", serverName}
	if launch.State != "" {
		args = append(args, "--env", "CODEHANDS_HOME="+launch.State)
	}
	add := exec.CommandContext(ctx, binary, append(args, "--", launch.Binary, "stdio")...)
	add.Dir, add.Env = home, append(os.Environ(), "CODEX_HOME="+home)
	path := filepath.Join(home, "config.toml")
	if output, err := add.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("`codex mcp add` failed (%w); correct %s and try again\n%s", err, path, bytes.TrimSpace(output))
	}
	return []string{path}, nil
}

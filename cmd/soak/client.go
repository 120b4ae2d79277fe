package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"codehands/cmd/internal/harness"
)

// client is one chat. It works in a folder of its own and knows what must be there.
type client struct {
	*soak
	mcp       *harness.Client
	random    *rand.Rand
	workspace string
	folder    string
	files     map[string]string // by workspace-relative path
	serial    int
}

func (s *soak) newClient(number int, random *rand.Rand) *client {
	c := &client{soak: s, random: random, workspace: s.workspaces[number%workspaceCount], folder: fmt.Sprint("chat", number), files: map[string]string{}}
	if number%15 == 0 {
		c.mcp = s.site.Stdio()
	} else {
		c.mcp = s.site.HTTP()
	}
	c.mcp.Meta = args{"openai/session": c.folder}
	c.mcp.Must("workspace_set", args{"workspace": c.workspace})
	c.mcp.Must("fs_createDirectory", args{"path": c.folder})
	return c
}

// call reports false if an executor's death cut the call short. Any other failure ends the run.
func (c *client) call(tool string, arguments args) (harness.Result, bool) {
	c.calls.Add(1)
	result := c.mcp.Call(tool, arguments)
	if slices.Contains([]string{"EXECUTOR_RESTARTED", "PARTLY_APPLIED"}, result.Code()) {
		c.cutShort.Add(1)
		return result, false
	} else if result.Failed() {
		c.Fatalf("%s: %s %v failed: %s", c.folder, tool, arguments, result.Text)
	}
	return result, true
}

func (c *client) expect(what, got, want string) {
	if got != want {
		c.Fatalf("%s: %s: got %.200q, want %.200q", c.folder, what, got, want)
	}
}

// change makes a call after which the files must be as given, "" meaning absent.
// If it is cut short, each must be as it was or as asked, unless the result owns up.
func (c *client) change(tool string, arguments args, after map[string]string) {
	result, finished := c.call(tool, arguments)
	for path, content := range after {
		if !finished {
			time.Sleep(100 * time.Millisecond) // for the dying sandbox's last write
			found := c.onDisk(path)
			if found != c.files[path] && result.Code() != "PARTLY_APPLIED" && tool != "process_run" {
				c.expect(path+" after "+result.Text, found, content)
			}
			content = found
		}
		if c.files[path] = content; content == "" {
			_ = os.Remove(filepath.Join(c.workspace, path)) // a command may have left it empty
			delete(c.files, path)
		}
		c.expect(path+" after "+tool, c.onDisk(path), content)
	}
}

func (c *client) onDisk(path string) string {
	content, _ := os.ReadFile(filepath.Join(c.workspace, path))
	return string(content)
}

// writeAndHangUp drops the connection during a write, and then sends it again.
func (c *client) writeAndHangUp(content string) {
	path := fmt.Sprintf("dropped/%s-%d", c.folder, c.serial)
	arguments := args{"path": path, "content": content}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(c.random.IntN(20_000))*time.Microsecond)
	defer cancel()
	c.calls.Add(1)
	if _, err := c.mcp.Try(ctx, "fs_writeFile", arguments); err != nil {
		c.dropped.Add(1)
	}
	if _, finished := c.call("fs_writeFile", arguments); finished {
		c.expect("a write sent twice", c.onDisk(path), content)
	}
}

// checkDisk compares the client's folder with what it was told.
func (c *client) checkDisk() {
	for path, content := range c.files {
		c.expect(path+" at the end", c.onDisk(path), content)
	}
}

// checkForStrays requires that every chat's files are in its own workspace.
func (s *soak) checkForStrays() {
	for i, workspace := range s.workspaces {
		folders, _ := filepath.Glob(workspace + "/chat*")
		dropped, _ := filepath.Glob(workspace + "/dropped/*")
		for _, path := range slices.Concat(folders, dropped) {
			var number int
			if _, err := fmt.Sscan(strings.Split(strings.TrimPrefix(filepath.Base(path), "chat"), "-")[0], &number); err != nil || number%workspaceCount != i {
				s.Fatalf("%s is in the wrong workspace", path)
			}
		}
	}
}

package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// Node prepares a run of the Node.js that the test tools need. It runs in their
// folder, so a script given with -e can import them and "node_modules/.bin/NAME" names one.
func Node(t T, args ...string) *exec.Cmd {
	t.Helper()
	tools := filepath.Join(Root(t), ".ci", "node")
	node := filepath.Join(tools, "node_modules", "node", "bin", "node")
	if _, err := os.Stat(node); err != nil {
		t.Fatalf("%v; run make test-tools", err)
	}
	command := exec.CommandContext(context.Background(), node, args...)
	command.Dir = tools
	return command
}

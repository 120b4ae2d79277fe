package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// Node prepares a run of Node.js in the test tools' folder, so a script
// given with -e can import them and "node_modules/.bin/NAME" names one.
func Node(t T, args ...string) *exec.Cmd {
	t.Helper()
	tools := filepath.Join(Root(t), ".ci", "node")
	if _, err := os.Stat(filepath.Join(tools, "node_modules")); err != nil {
		t.Fatalf("%v; run make test-tools", err)
	}
	command := exec.CommandContext(context.Background(), "node", args...)
	command.Dir = tools
	return command
}

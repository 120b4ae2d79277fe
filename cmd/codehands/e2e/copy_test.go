package e2e

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestACopyWhoseSandboxIsKilledLeavesNothingBehind(t *testing.T) {
	site := harness.New(t)
	site.Write(".gitignore", "tree\n")
	site.Shell("mkdir tree; cd tree; echo x > 0; seq 5000 | xargs touch")
	server, client := site.Start(), site.HTTP()
	client.Must("fs_readDirectory", harness.Args{"path": "."})
	executors := server.Executors()
	leftovers := func() []string {
		found, _ := filepath.Glob(site.Path(".codehands-*"))
		return found
	}
	copying, copied := context.WithCancel(t.Context())
	go func() {
		for copying.Err() == nil {
			if len(leftovers()) > 0 {
				if sandbox, err := os.FindProcess(executors[len(executors)-1]); err == nil {
					_ = sandbox.Signal(syscall.SIGKILL)
				}
				return
			}
		}
	}()
	result := client.Call("fs_copy", harness.Args{"sourcePath": "tree", "destinationPath": "twin", "recursive": true})
	if copied(); result.Code() != "EXECUTOR_RESTARTED" || len(leftovers()) > 0 || site.Exists("twin") {
		t.Errorf("%s left %v", result.Text, leftovers())
	}
}

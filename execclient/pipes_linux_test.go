package execclient

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// A start that fails closes the pipes, and the launcher may come for them only after their numbers are in use again.
func TestALateLauncherLeavesTheFileThatTookItsPipesNumberAlone(t *testing.T) {
	conn, path := startServer(t), tempDir(t)+"/journal"
	check(os.WriteFile(path, []byte("kept"), 0o600))
	file := must(os.OpenFile(path, os.O_RDWR, 0))
	defer file.Close()
	direct := must(openPipes())
	defer direct.closeAll()
	script := direct.redirection() + "echo started"
	for _, end := range []*os.File{direct.stdin, direct.stdout} {
		check(unix.Dup2(int(file.Fd()), int(end.Fd())))
	}
	if must(conn.Run(t.Context(), shell(script))).ExitCode == 0 {
		t.Error("the launcher went on")
	}
	if content := string(must(os.ReadFile(path))); content != "kept" {
		t.Errorf("the file now holds %q", content)
	}
}

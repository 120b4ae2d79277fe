package execclient

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// abandoned is the context of a caller that has gone by the time its request is sent.
func abandoned(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func TestAbandonedOpensUseUpNoHandles(t *testing.T) {
	t.Parallel()
	conn, path := startServer(t), tempDir(t)+"/file"
	check(os.WriteFile(path, nil, 0o600))
	for range 200 {
		if handle, err := conn.Open(abandoned(t), path); err == nil {
			check(handle.Close())
		}
		must(conn.Metadata(t.Context(), path)) // lets the server keep up
	}
	eventually(t, "the file to be closed", func() bool {
		for _, descriptor := range must(filepath.Glob("/proc/[0-9]*/fd/*")) {
			if target, _ := os.Readlink(descriptor); target == path {
				return false
			}
		}
		return true
	})
	check(must(conn.Open(t.Context(), path)).Close())
}

func TestAbandonedStartsLeaveNoProcess(t *testing.T) {
	t.Parallel()
	conn, mark := startServer(t), tempDir(t)
	command := shell("read -r _", mark)
	command.Stdin = true
	for range 40 {
		if process, err := conn.Start(abandoned(t), command, func(Stream, []byte) {}); err == nil {
			process.kill()
		}
	}
	must(conn.Run(t.Context(), shell("sleep 1"))) // lets the last of them start
	eventually(t, "the processes to end", func() bool {
		for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
			if line, _ := os.ReadFile(file); strings.Contains(string(line), "\x00"+mark+"\x00") {
				return false
			}
		}
		return true
	})
}

package execclient

import (
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestAServerThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel() // it waits out stallTimeout
	conn := startServer(t)
	server := must(strconv.Atoi(strings.TrimSpace(string(must(conn.Run(t.Context(), shell("echo $PPID"))).Stdout))))
	check(syscall.Kill(server, syscall.SIGSTOP))
	if err := conn.WriteFile(t.Context(), tempDir(t)+"/a", make([]byte, 4<<20)); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
	<-conn.Done()
}

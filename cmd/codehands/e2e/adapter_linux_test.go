package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"codehands/cmd/internal/harness"
)

// socat and inetd give a program one socket as both its input and its output.
func TestTheAdapterServesOneSocketAndLeavesItAsItWas(t *testing.T) {
	const calls = 40 // their replies are more than the socket holds
	site := harness.New(t)
	site.Write("a.txt", strings.Repeat("0123456789\n", 1500)+"the end")
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
	defer ours.Close()
	defer theirs.Close()
	adapter := site.Command("stdio")
	adapter.Stdin, adapter.Stdout = theirs, theirs
	if err := adapter.Start(); err != nil {
		t.Fatal(err)
	}
	for id := range calls {
		fmt.Fprintf(ours, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"fs_readFile","arguments":{"path":"a.txt"}}}`+"\n", id)
	}
	harness.Eventually(t, "replies pile up unread", func() bool {
		log, _ := os.ReadFile(site.State.Path("audit", "audit.jsonl"))
		return strings.Count(string(log), "\n") == calls
	})
	_ = unix.Shutdown(pair[0], unix.SHUT_WR)
	ended := make(chan error)
	go func() {
		err := adapter.Wait()
		_ = unix.Shutdown(pair[1], unix.SHUT_WR)
		ended <- err
	}()
	whole := 0
	for replies := bufio.NewScanner(ours); replies.Scan(); {
		if strings.Count(replies.Text(), "0123456789") == 1500 && strings.Contains(replies.Text(), "the end") {
			whole++
		}
	}
	err = <-ended
	flags, _ := unix.FcntlInt(uintptr(pair[1]), unix.F_GETFL, 0)
	if err != nil || whole != calls || flags&unix.O_NONBLOCK != 0 {
		t.Errorf("%d of %d replies came whole; it ended with %v and left the flags %#o", whole, calls, err, flags)
	}
}

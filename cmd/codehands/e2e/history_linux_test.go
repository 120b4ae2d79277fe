package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"codehands/cmd/internal/harness"
)

// A limit on the size of the router's files acts as a full disk, without needing root.
func TestHistoryRefusesChangesWhileTheDiskIsFull(t *testing.T) {
	site := harness.New(t)
	site.Write("a", "old")
	router := site.Start().PID()
	b := historyBed{t, site, site.HTTP()}
	b.run("printf new > a")
	limit := func(bytes uint64) {
		b.want("prlimit", unix.Prlimit(router, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil), nil)
	}

	limit(100)
	b.want("a write", b.write("a", "lost").Code(), "CHECKPOINT_FAILED")
	b.want("a removal", b.Call("fs_remove", harness.Args{"path": "a"}).Code(), "CHECKPOINT_FAILED")
	b.want("a command", b.Call("process_run", harness.Args{"command": "rm a"}).Code(), "CHECKPOINT_FAILED")
	b.want("a read", b.Must("fs_readFile", harness.Args{"path": "a"}).String("results.0.content"), "new")

	limit(unix.RLIM_INFINITY)
	b.Must("history_undo", harness.Args{})
	b.want("a", b.Read("a"), "old")
}

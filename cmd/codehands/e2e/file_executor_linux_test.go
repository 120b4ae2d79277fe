package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestOnlyTheFileExecutorIsKeptToOneCore(t *testing.T) {
	c := processSession(t)
	c.Must("fs_writeFile", harness.Args{"path": "a.txt", "content": "a"})
	if cores := harness.Cores(c.server.FileExecutor()); cores == "" || strings.ContainsAny(cores, ",-") {
		t.Errorf("the file executor has the cores %q", cores)
	}
	all := "Cpus_allowed_list:\t" + harness.Cores(os.Getpid()) + "\n"
	for _, enabled := range []bool{true, false} {
		c.Configure(harness.Args{"sandbox": harness.Args{"enabled": enabled}})
		c.prints("grep Cpus_allowed_list /proc/self/status", all)
	}
	// The thread that started it must have all its cores back.
	c.prints(fmt.Sprintf("cat /proc/%d/task/*/status | grep Cpus_allowed_list | sort -u", c.server.PID()), all)
}

func TestTheFileExecutorMayDie(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("a.txt", "round 0") })
	job := c.start(harness.Args{"command": "echo up; sleep 600", "waitFor": "up"})
	apart := c.server.FileExecutor() != c.server.Executors()[0]
	for round := range 5 {
		if err := syscall.Kill(fileExecutorOf(c), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		if got := c.Must("fs_readFile", harness.Args{"path": "a.txt"}).String("results.0.content"); got != fmt.Sprint("round ", round) {
			t.Fatalf("round %d read %q", round, got)
		}
		c.Must("fs_writeFile", harness.Args{"path": "a.txt", "content": fmt.Sprint("round ", round+1)})
	}
	if r := c.do("process_read", harness.Args{"processId": job, "waitMs": 0}); apart && r.Exited {
		t.Errorf("the job did not outlive it: %s", r.raw)
	}
	last := fileExecutorOf(c)
	c.Kill()
	harness.Eventually(t, "it has ended with the router", func() bool {
		commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", last))
		return len(commandLine) == 0
	})
}

func fileExecutorOf(c processChat) (pid int) {
	harness.Eventually(c.t, "there is a file executor", func() bool {
		pid = c.server.FileExecutor()
		return pid != 0
	})
	return pid
}

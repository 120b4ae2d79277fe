//go:build !windows

package upstream

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the server a process group of its own, and no terminal.
func isolate(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killChildren(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // fails when there are none
}

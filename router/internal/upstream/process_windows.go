package upstream

import (
	"os"
	"os/exec"
	"syscall"
)

func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{HideWindow: true}
}

// killChildren leaves it to the children to see that their input has closed:
// Windows cannot find them once their parent has ended.
func killChildren(*os.Process) {}

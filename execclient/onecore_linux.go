package execclient

import (
	"errors"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// OneCoreHelps reports whether Launch.OneCore makes a difference on this machine.
func OneCoreHelps() bool { return runtime.NumCPU() > 1 }

// StartOnOneCore lends the command a thread that may run on one core only, since a child inherits that.
func StartOnOneCore(command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, first unix.CPUSet
	if unix.SchedGetaffinity(0, &all) != nil {
		return command.Start()
	}
	for core := 0; first.Count() == 0; core++ {
		if all.IsSet(core) {
			first.Set(core)
		}
	}
	if unix.SchedSetaffinity(0, &first) != nil { // a service's filter may forbid it, which costs only speed
		return command.Start()
	}
	return errors.Join(command.Start(), unix.SchedSetaffinity(0, &all))
}

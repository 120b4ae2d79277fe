//go:build !linux

package execclient

import "os/exec"

// OneCoreHelps reports whether Launch.OneCore makes a difference on this machine.
func OneCoreHelps() bool { return false }

// StartOnOneCore is an ordinary start, as only Linux is asked to keep a process on one core.
func StartOnOneCore(command *exec.Cmd) error { return command.Start() }

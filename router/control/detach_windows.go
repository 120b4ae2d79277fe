package control

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives a child a hidden console of its own, clear of its parent's Ctrl-C.
// A new process group would make every descendant ignore Ctrl-C, REPLs included.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

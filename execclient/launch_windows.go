package execclient

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// ownProcessGroup gives the server a hidden console, which the owner's Ctrl-C
// does not reach. A new process group would make every job ignore Ctrl-C too.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

package control

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives a child a hidden console of its own, clear of its parent's Ctrl-C.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

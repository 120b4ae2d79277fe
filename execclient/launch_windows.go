package execclient

import "syscall"

// ownProcessGroup keeps the owner's Ctrl-C from reaching the server before the
// router has shut down.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, HideWindow: true}
}

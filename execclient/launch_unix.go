//go:build !windows

package execclient

import "syscall"

// ownProcessGroup keeps the owner's Ctrl-C from reaching the server before the
// router has shut down, and ssh from prompting on the owner's terminal.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

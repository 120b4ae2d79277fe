//go:build !windows

package control

import "syscall"

// detached keeps a child clear of the signals that its parent's terminal and process group get.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

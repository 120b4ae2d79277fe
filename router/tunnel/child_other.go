//go:build !linux

package tunnel

import "syscall"

// dyingWithParent has no counterpart here: a child outlives a router that is killed outright.
func dyingWithParent() *syscall.SysProcAttr { return nil }

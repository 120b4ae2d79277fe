//go:build unix

package prompt

import (
	"os/signal"
	"syscall"
)

// keepRunningInBackground makes a read by `codehands start &` fail instead of stopping the server.
func keepRunningInBackground() { signal.Ignore(syscall.SIGTTIN) }

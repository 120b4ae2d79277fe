//go:build !windows

package stdioadapter

import (
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Streams returns this process's input and output for Relay. Where a client holds the
// other end, it has one thread wait for both the client and the core, which lets the others sleep.
func Streams() (in, out *os.File, restore func()) {
	info, statErr := os.Stdin.Stat()
	flags, flagsErr := unix.FcntlInt(0, unix.F_GETFL, 0)
	if statErr != nil || flagsErr != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || unix.SetNonblock(0, true) != nil {
		return os.Stdin, os.Stdout, func() {}
	}
	runtime.GOMAXPROCS(1)
	// Output may be the same socket, and then no longer blocks either. NewFile looks.
	return os.NewFile(0, "stdin"), os.NewFile(1, "stdout"), func() {
		_, _ = unix.FcntlInt(0, unix.F_SETFL, flags) // for a script that goes on to use it
	}
}

// Package inside supplies what exec-server lacks: a stdin that can be closed,
// and TCP connections across a sandbox's edge. Each has an end in the router
// and an end in a hidden subcommand of our own binary, run beside the commands.
package inside

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The words that select each helper on our command line.
const (
	Command      = "inside"
	StdinCommand = "stdin"
	RelayCommand = "relay"
)

// Input frames text for a program under RunWithStdin, and the end of input if asked.
func Input(text []byte, thenClose bool) []byte {
	var framed []byte
	if len(text) > 0 {
		framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(text))), text...)
	}
	if thenClose {
		framed = binary.BigEndian.AppendUint32(framed, 0)
	}
	return framed
}

// RunWithStdin runs a program on the Input that arrives on this process's
// stdin, and returns its exit code as a shell would.
func RunWithStdin(argv []string) int {
	// Signals go to the whole group. The program decides what they mean.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	program := exec.Command(argv[0], argv[1:]...) //nolint:noctx // it ends by itself or with its group
	if errors.Is(program.Err, exec.ErrDot) {
		program.Err = nil // a relative folder on PATH is the caller's own choice
	}
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	stdin, err := program.StdinPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		if errors.Is(err, fs.ErrPermission) {
			return 126
		}
		return 127
	}
	go unframe(stdin, os.Stdin)
	_ = program.Wait() // the state below says how it ended
	if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return program.ProcessState.ExitCode()
}

func unframe(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for {
		var length uint32
		if err := binary.Read(from, binary.BigEndian, &length); err != nil || length == 0 {
			return
		}
		if _, err := io.CopyN(to, from, int64(length)); err != nil {
			return
		}
	}
}

package execclient

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
)

const (
	maxRunStdout = 32 << 20
	maxRunStderr = 16 << 10
	systemPath   = "/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin"
)

// SystemCommand runs one of the system's own POSIX tools, never one that a
// project or the owner's PATH could supply.
func SystemCommand(argv ...string) Command {
	return Command{Argv: argv, Dir: "/", Env: policy.Env{"PATH": systemPath, "LC_ALL": "C"}}
}

// Output is how a short helper process ended.
type Output struct {
	ExitCode int
	Stdout   []byte
	Stderr   []byte // only its start
}

// Err returns an error with the process's own words unless it succeeded.
func (o Output) Err() error {
	if o.ExitCode == 0 {
		return nil
	}
	return fault.New(fault.Failed, "%s (exit code %d)", strings.TrimSpace(string(o.Stderr)), o.ExitCode)
}

// Run runs a helper process to its end. A non-zero exit is not an error.
func (c *Conn) Run(ctx context.Context, command Command) (Output, error) {
	return Collect(func(stdout io.Writer) (Output, error) { return c.Pipe(ctx, command, stdout) })
}

// Collect puts what pipe writes into its Output, up to a limit.
func Collect(pipe func(stdout io.Writer) (Output, error)) (Output, error) {
	var stdout boundedBuffer
	output, err := pipe(&stdout)
	output.Stdout = stdout.Bytes()
	return output, err
}

// Pipe is Run with the standard output sent to a writer, which must never call
// the server. An error from the writer ends the process and is returned.
func (c *Conn) Pipe(ctx context.Context, command Command, stdout io.Writer) (Output, error) {
	return c.PipeBoth(ctx, command, stdout, nil)
}

// PipeBoth is Pipe with a writer for the standard error too, which may be nil.
func (c *Conn) PipeBoth(ctx context.Context, command Command, stdout, stderr io.Writer) (Output, error) {
	ctx, sink := newSink(ctx, stdout, stderr)
	process, err := c.Start(ctx, command, sink.receive)
	if err != nil {
		c.delivering.Lock() // it may have started, and a chunk be on its way to the writer
		defer c.delivering.Unlock()
		return sink.result(err)
	}
	select {
	case <-process.Closed():
		if sink.output.ExitCode, err = process.Result(); process.OutputLost() {
			err = ErrLost
		}
	case <-ctx.Done():
		c.delivering.Lock() // nothing is written once this returns
		process.forget()
		c.delivering.Unlock()
		go process.kill()
		err = errTimeout
	}
	return sink.result(err)
}

// sink hands a helper's output to writers, and ends its context if one fails.
type sink struct {
	stdout, stderr io.Writer
	stop           context.CancelFunc
	output         Output
	writeErr       error
}

func newSink(ctx context.Context, stdout, stderr io.Writer) (context.Context, *sink) {
	s := &sink{stdout: stdout, stderr: stderr}
	ctx, s.stop = context.WithCancel(ctx)
	return ctx, s
}

func (s *sink) receive(stream Stream, chunk []byte) {
	writer := s.stdout
	if stream == Stderr {
		writer = s.stderr
		s.output.Stderr = append(s.output.Stderr, chunk[:min(len(chunk), maxRunStderr-len(s.output.Stderr))]...)
	}
	if writer != nil && s.writeErr == nil && len(chunk) > 0 {
		if _, s.writeErr = writer.Write(chunk); s.writeErr != nil {
			s.stop()
		}
	}
}

func (s *sink) result(err error) (Output, error) {
	s.stop()
	return s.output, cmp.Or(s.writeErr, err)
}

type boundedBuffer struct{ bytes.Buffer }

func (b *boundedBuffer) Write(chunk []byte) (int, error) {
	if b.Len()+len(chunk) > maxRunStdout {
		return 0, fault.New(fault.TooLarge, "a helper printed more than %d MB; narrow the request", maxRunStdout>>20)
	}
	return b.Buffer.Write(chunk)
}

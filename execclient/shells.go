package execclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"strings"

	"codehands/policy"
)

const (
	maxIdleShells = 4
	statusDigits  = 3
	notFoundExit  = 127
)

// Shells runs short helper commands from resident POSIX shells. exec-server
// starts each process through a fresh copy of Codex, which takes 4 ms and is
// what a search or a git status would mostly pay on top of its own work.
type Shells struct {
	conn *Conn
	env  policy.Env
	idle chan *residentShell
}

// Shells returns a pool whose commands all get env.
func (c *Conn) Shells(env policy.Env) *Shells {
	return &Shells{conn: c, env: env, idle: make(chan *residentShell, maxIdleShells)}
}

type residentShell struct {
	*Process
	// streams belong to the command that is running. Guarded by the connection's delivering lock.
	streams map[Stream]*markedStream
}

// Pipe is Conn.PipeBoth, with the command's Env laid over the pool's.
func (s *Shells) Pipe(ctx context.Context, command Command, stdout, stderr io.Writer) (Output, error) {
	shell, err := s.take(ctx)
	if err != nil {
		return Output{}, err
	}
	ctx, sink := newSink(ctx, stdout, stderr)
	mark := rand.Text()
	errs := newMarkedStream(Stderr, mark, sink)
	streams := map[Stream]*markedStream{Stderr: errs}
	if stdout != nil {
		streams[Stdout] = newMarkedStream(Stdout, mark, sink)
	}
	shell.direct(streams)
	err = shell.Write(ctx, []byte(framedScript(command, mark, stdout != nil)))
	for _, stream := range streams {
		if err == nil {
			err = shell.await(ctx, stream)
		}
	}
	shell.direct(nil)
	s.putBack(shell, err == nil)
	if sink.output.ExitCode = errs.status; err == nil && errs.status == notFoundExit {
		err = errNotFound(command)
	} else if err != nil && ctx.Err() == nil {
		err = ErrLost // someone killed the shell
	}
	return sink.result(err)
}

// framedScript ends each wanted stream with the mark, and stderr with the exit code.
func framedScript(command Command, mark string, wantStdout bool) string {
	var exports strings.Builder
	for name, value := range command.Env {
		exports.WriteString("export " + Quote(name+"="+value) + " && ")
	}
	run := fmt.Sprintf("(cd %s && %sexec %s) </dev/null; printf %s%%03d $? >&2", Quote(command.Dir), &exports, Quote(command.Argv...), mark)
	if !wantStdout {
		return "{ " + run + "; } >/dev/null\n"
	}
	// dd gathers the output into blocks, as each write would cost a message.
	return "{ " + run + "; printf " + mark + "000; } | command -p dd ibs=64k obs=64k 2>/dev/null\n"
}

func (s *Shells) take(ctx context.Context) (*residentShell, error) {
	for {
		select {
		case shell := <-s.idle:
			if !isClosed(shell.exited) {
				return shell, nil
			}
		default:
			shell := &residentShell{}
			var err error
			shell.Process, err = s.conn.Start(ctx, Command{Argv: []string{"/bin/sh"}, Dir: "/", Env: s.env, Stdin: true}, shell.receive)
			return shell, err
		}
	}
}

func (s *Shells) putBack(shell *residentShell, sound bool) {
	if sound {
		select {
		case s.idle <- shell:
			return
		default:
		}
	}
	go shell.kill()
}

func (r *residentShell) direct(streams map[Stream]*markedStream) {
	r.conn.delivering.Lock()
	defer r.conn.delivering.Unlock()
	r.streams = streams
}

func (r *residentShell) receive(stream Stream, chunk []byte) {
	if marked := r.streams[stream]; marked != nil && !isClosed(marked.ended) {
		marked.receive(chunk)
	}
}

func (r *residentShell) await(ctx context.Context, stream *markedStream) error {
	select {
	case <-stream.ended:
		return nil
	case <-r.exited:
		return ErrLost
	case <-ctx.Done():
		return errTimeout
	}
}

// markedStream passes on a command's output up to the mark that ends it.
type markedStream struct {
	stream Stream
	mark   []byte
	sink   *sink
	held   []byte // the last bytes, which may begin the mark
	status int
	ended  chan struct{}
}

func newMarkedStream(stream Stream, mark string, sink *sink) *markedStream {
	return &markedStream{stream: stream, mark: []byte(mark), sink: sink, ended: make(chan struct{})}
}

func (m *markedStream) receive(chunk []byte) {
	m.held = append(m.held, chunk...)
	text := max(0, len(m.held)-len(m.mark)-statusDigits)
	m.sink.receive(m.stream, m.held[:text])
	m.held = bytes.Clone(m.held[text:])
	if digits, found := bytes.CutPrefix(m.held, m.mark); found && len(digits) == statusDigits {
		m.status, _ = strconv.Atoi(string(digits))
		close(m.ended)
	}
}

package execclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"codehands/policy"
)

// stallTimeout is how long a server may leave its input unread, or its client
// its output, before the connection counts as dead.
const stallTimeout = 30 * time.Second

// drainTimeout is how long output may still arrive from a server that has ended.
const drainTimeout = time.Second

// Nested starts another server as a process of this one, with this one's
// variables and env over them. Inside a sandbox it is inside that sandbox too.
func (c *Conn) Nested(ctx context.Context, env policy.Env) (*Conn, error) {
	inherited := policy.Env{"CODEX_HOME": c.codexHome}.With(env)
	return c.nest(ctx, Command{Dir: c.Info.CodexRoot, Env: inherited, InheritEnv: true}, confinement{})
}

// nest starts a server, through the wrapper in command.Argv if there is one.
func (c *Conn) nest(ctx context.Context, command Command, confined confinement) (*Conn, error) {
	command.Argv, command.Stdin = slices.Concat(command.Argv, []string{c.Info.Codex()}, serverArgs), true
	pipe := &processPipe{chunks: make(chan []byte, 64), closed: make(chan struct{}), bypassed: confined.direct != nil}
	var err error
	if pipe.process, err = c.start(ctx, command, confined, pipe.receive); err != nil {
		return nil, err
	}
	var stream io.ReadWriteCloser = pipe
	if confined.direct != nil {
		stream = directPipe{confined.direct, pipe}
	}
	go func() {
		// Killed at the wrong moment, bubblewrap leaves a child that waits for ever with the output open.
		<-pipe.process.Exited()
		select {
		case <-pipe.process.Closed():
			confined.direct.handOver()
		case <-time.After(drainTimeout):
		}
		time.AfterFunc(drainTimeout, func() { _ = stream.Close() })
	}()
	inner, err := connect(ctx, stream, command.Env["CODEX_HOME"])
	if err != nil {
		go c.endMarked(context.WithoutCancel(ctx), markVariable, pipe.process.id)
		return nil, pipe.stderr.explain(err)
	}
	// A sandboxed server's word about the machine is worth nothing.
	inner.Info, inner.passEnv = c.Info, c.passEnv || confined.Sandbox != nil
	inner.local = c.local && !inner.passEnv
	return inner, nil
}

// processPipe joins the input and output of a process into one stream.
type processPipe struct {
	process  *Process
	chunks   chan []byte
	unread   []byte
	stderr   lastWords
	closed   chan struct{}
	closing  sync.Once
	bypassed bool // nobody reads it
}

func (p *processPipe) receive(stream Stream, chunk []byte) {
	if stream == Stderr || p.bypassed {
		_, _ = p.stderr.Write(chunk)
		return
	}
	select {
	case p.chunks <- chunk:
	case <-p.closed:
	}
}

func (p *processPipe) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		select {
		case p.unread = <-p.chunks:
		case <-p.closed:
			return 0, io.EOF
		case <-p.process.Closed():
			if len(p.chunks) == 0 {
				return 0, io.EOF
			}
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *processPipe) Write(line []byte) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), stallTimeout)
	defer cancel()
	return len(line), p.process.Write(ctx, line)
}

func (p *processPipe) Close() error {
	p.closing.Do(func() {
		close(p.closed)
		go p.process.kill()
	})
	return nil
}

// lastWords keeps the end of a server's standard error, to say why it died.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(chunk []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, chunk...)
	w.text = w.text[max(0, len(w.text)-1024):]
	return len(chunk), nil
}

// explain replaces the bare news that a server is gone with what it said.
func (w *lastWords) explain(err error) error {
	if !errors.Is(err, ErrLost) {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var words string
	for line := range strings.Lines(string(w.text)) {
		if !strings.HasPrefix(line, "WARNING: proceeding") { // about aliases that we do not use
			words += line
		}
	}
	if words = strings.TrimSpace(words); words == "" {
		return errors.New("it ended without a word")
	}
	return fmt.Errorf("it said %q", words)
}

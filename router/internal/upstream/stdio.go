package upstream

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"codehands/router/state"
)

const (
	maxMessageBytes = 16 << 20
	maxChatter      = 1000 // lines a second that answer nothing
	exitGrace       = time.Second

	// inherited is what any program needs in order to run. No credential is among them.
	inherited = "HOME USER LOGNAME SHELL LANG TMPDIR APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMDRIVE SYSTEMROOT PROGRAMFILES PATHEXT TEMP"
)

// overStdio differs from the SDK's transport in that it skips a server's stray
// prints, slows a flood of them down, and ends the server's children with it.
type overStdio struct {
	server *server
	link   *link
}

func (t *overStdio) Connect(ctx context.Context) (mcp.Connection, error) {
	life, end := context.WithCancel(t.link.life)
	command, err := t.server.command(ctx, life)
	if err != nil {
		end()
		return nil, err
	}
	stdout, stdoutEnd, err := os.Pipe() // StdoutPipe would lose what a server says as it exits
	if err != nil {
		end()
		return nil, err
	}
	defer stdoutEnd.Close()
	context.AfterFunc(life, func() { _ = stdout.Close() })
	command.Stdout, command.Stderr, command.WaitDelay = stdoutEnd, &t.link.stderr, exitGrace
	stdin, err := command.StdinPipe()
	command.Cancel = func() error { return stdin.Close() }
	isolate(command)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		end()
		return nil, err
	}
	p := &process{stdin: stdin, lines: bufio.NewScanner(stdout), chatter: rate.NewLimiter(maxChatter, maxChatter), end: end, cut: t.link.life.Done(), gone: make(chan struct{})}
	p.lines.Buffer(nil, maxMessageBytes)
	go func() {
		defer close(p.gone)
		_ = command.Wait() // the state below says the same
		killChildren(command.Process)
		p.exit = errors.New(command.ProcessState.String())
		time.AfterFunc(exitGrace, end) // a child that got away may hold its output open
	}()
	return p, nil
}

func (s *server) command(ctx, life context.Context) (*exec.Cmd, error) {
	program, err := state.ExpandHome(s.config.Command)
	if err != nil {
		return nil, err
	}
	path := cmp.Or(s.config.Env["PATH"], s.host.Path(ctx))
	command := exec.CommandContext(life, findProgram(program, path), s.config.Args...) //nolint:gosec // the owner's own command
	command.Dir = filepath.Join(s.host.Folder, "server-"+url.QueryEscape(s.name))
	command.Env = []string{"PATH=" + path}
	for name := range strings.FieldsSeq(inherited) {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	for name, value := range s.config.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command, os.MkdirAll(command.Dir, state.DirMode)
}

func findProgram(name, path string) string {
	for _, folder := range filepath.SplitList(path) {
		if filepath.IsAbs(folder) && filepath.Base(name) == name {
			if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return found
			}
		}
	}
	return name
}

type process struct {
	writing sync.Mutex
	stdin   io.Writer
	lines   *bufio.Scanner
	chatter *rate.Limiter
	answers directAnswers
	end     context.CancelFunc
	cut     <-chan struct{}
	gone    chan struct{}
	exit    error // set before gone is closed
}

func (p *process) Read(ctx context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		if empty := p.answers.take(p.lines.Bytes()); empty != nil {
			return empty, nil
		}
		message, err := jsonrpc.DecodeMessage([]byte(p.lines.Text())) // a copy, since the message keeps parts of it
		if _, isAnswer := message.(*jsonrpc.Response); isAnswer && err == nil {
			return message, nil
		}
		if err := p.chatter.Wait(ctx); err != nil {
			return nil, err
		}
		if request, ok := message.(*jsonrpc.Request); ok && err == nil && request.IsCall() {
			return message, nil
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLong()
	}
	select {
	case <-p.gone:
		return nil, p.exit
	case <-p.cut:
		return nil, io.ErrClosedPipe
	}
}

func errTooLong() error { return fmt.Errorf("it sent a message of over %d MB", maxMessageBytes>>20) }

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok {
		p.answers.sent(ctx, request.Method, request.ID)
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err = p.stdin.Write(append(line, '\n'))
	return err
}

func (p *process) Close() error {
	p.end()
	<-p.gone
	return nil
}

func (*process) SessionID() string { return "" }

// lastWords keeps the last whole lines of a server's stderr.
type lastWords struct {
	mu   sync.Mutex
	text string
}

func (w *lastWords) Write(chunk []byte) (int, error) {
	const kept, nanosecondsPerByte = 2000, 250 // a flood is read at 4 MB/s
	time.Sleep(time.Duration(len(chunk) * nanosecondsPerByte))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.text += string(chunk); len(w.text) > kept {
		_, w.text, _ = strings.Cut(w.text[len(w.text)-kept:], "\n") // half a secret would not be masked
	}
	return len(chunk), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimSpace(w.text)
}

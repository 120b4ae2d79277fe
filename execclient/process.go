package execclient

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"sync"

	"codehands/policy"
	"codehands/policy/fault"
)

// Stream names where a process wrote.
type Stream string

// The streams of a process.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
	PTY    Stream = "pty"
)

// The codes of processes that could not start or take input.
const (
	CommandNotFound fault.Code = "COMMAND_NOT_FOUND"
	StdinClosed     fault.Code = "STDIN_CLOSED"
)

// Command is a process to start. Argv[0] is looked up on Env's PATH.
type Command struct {
	Argv  []string
	Dir   string
	Env   policy.Env
	TTY   bool
	Stdin bool // keep a pipe open for Write; otherwise input is empty
	// InheritEnv lays Env over the server's own variables, which hold the
	// owner's credentials.
	InheritEnv bool
}

// OutputFunc receives a process's output in order, and may keep the chunk. The
// connection stands still while it runs, so it must never call the server.
type OutputFunc func(stream Stream, chunk []byte)

// Process is a process that a server started.
type Process struct {
	conn     *Conn
	id       string
	onOutput OutputFunc
	decide   HostDecider

	writing sync.Mutex // the server runs requests in any order

	exited, closed chan struct{}
	exitCode       int
	lost           bool
	pipesClosed    bool
}

type startParams struct {
	ID        string     `json:"processId"`
	Argv      []string   `json:"argv"`
	Dir       fileURI    `json:"cwd"`
	Env       policy.Env `json:"env"`
	TTY       bool       `json:"tty"`
	Stdin     bool       `json:"pipeStdin"`
	EnvPolicy *envPolicy `json:"envPolicy,omitzero"`
	confinement
}

type envPolicy struct {
	Inherit               string     `json:"inherit"`
	IgnoreDefaultExcludes bool       `json:"ignoreDefaultExcludes"`
	Exclude               []string   `json:"exclude"`
	Set                   policy.Env `json:"set"`
	IncludeOnly           []string   `json:"includeOnly"`
}

// Start starts a process.
func (c *Conn) Start(ctx context.Context, command Command, onOutput OutputFunc) (*Process, error) {
	return c.start(ctx, command, confinement{}, onOutput)
}

func (c *Conn) start(ctx context.Context, command Command, confined confinement, onOutput OutputFunc) (*Process, error) {
	p := &Process{
		conn: c, id: rand.Text(), onOutput: onOutput, decide: confined.decide,
		exited: make(chan struct{}), closed: make(chan struct{}),
	}
	params := startParams{
		ID: p.id, Argv: command.Argv, Dir: fileURI(command.Dir), Env: command.Env.With(policy.Env{markVariable: p.id}),
		TTY: command.TTY, Stdin: command.Stdin, confinement: confined,
	}
	if command.InheritEnv || c.passEnv {
		params.EnvPolicy = &envPolicy{Inherit: "all", IgnoreDefaultExcludes: true, Exclude: []string{
			"CODEX_HOME", "npm_config_http_proxy", "NPM_CONFIG_HTTP_PROXY", // npm warns of the last two on every run
		}}
	}
	c.mu.Lock()
	c.processes[p.id] = p // output can arrive before the reply
	c.mu.Unlock()

	var result struct {
		SandboxType string `json:"sandboxType"`
	}
	err := c.acquire(ctx, "process/start", params, &result, p.kill)
	if err == nil && confined.Sandbox != nil && (result.SandboxType == "" || result.SandboxType == "none") {
		err = errors.New("this system's Codex applied no sandbox")
	}
	if err != nil {
		p.forget()
		go p.kill() // it may have started all the same
		return nil, explainStart(err, command)
	}
	return p, nil
}

func explainStart(err error, command Command) error {
	if fault.Is(explain(err, ""), fault.NotFound) {
		return errNotFound(command)
	}
	return explain(err, command.Argv[0])
}

func errNotFound(command Command) error {
	return fault.New(CommandNotFound, "%q was not found on PATH, or the folder %s does not exist; check both", command.Argv[0], command.Dir)
}

func (p *Process) forget() {
	p.conn.mu.Lock()
	defer p.conn.mu.Unlock()
	delete(p.conn.processes, p.id)
}

func (p *Process) handle(method string, e event) {
	switch {
	case method == "process/output":
		p.onOutput(e.Stream, e.Chunk)
	case method == "process/exited" && !isClosed(p.exited):
		p.exitCode = e.ExitCode
		close(p.exited)
	case method == "process/closed":
		p.pipesClosed = true
	}
	// The two can come in either order.
	if p.pipesClosed && isClosed(p.exited) {
		p.forget()
		close(p.closed)
	}
}

func (p *Process) lose() {
	if !isClosed(p.exited) {
		p.lost = true
		close(p.exited)
	}
	close(p.closed)
}

// Exited is closed when the process has ended or is lost. Output can still follow.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Closed is closed after Exited, once no more output can come. A background
// child that holds the output open delays it.
func (p *Process) Closed() <-chan struct{} { return p.closed }

// OutputLost reports whether the server went away before it had sent all the
// output, which can happen even after the exit. It waits for Closed.
func (p *Process) OutputLost() bool {
	<-p.closed
	return !p.pipesClosed
}

// Result returns the exit code, or ErrLost. It waits for Exited.
func (p *Process) Result() (int, error) {
	<-p.exited
	if p.lost {
		return 0, ErrLost
	}
	return p.exitCode, nil
}

type processParams struct {
	ID      string `json:"processId"`
	Chunk   []byte `json:"chunk,omitzero"`
	WriteID string `json:"writeId,omitzero"`
	Signal  string `json:"signal,omitzero"`
}

// Write sends input. It fails with StdinClosed if the process takes none.
func (p *Process) Write(ctx context.Context, input []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	for chunk := range slices.Chunk(input, blockBytes) {
		params := processParams{ID: p.id, Chunk: chunk, WriteID: strconv.FormatUint(p.conn.lastID.Add(1), 10)}
		var result struct {
			Status string `json:"status"`
		}
		exited := isClosed(p.exited) // the server accepts input even then
		if err := p.conn.call(ctx, "process/write", params, &result); err != nil {
			return err
		} else if exited || result.Status != "accepted" {
			return fault.New(StdinClosed, "the process takes no more input; start it again")
		}
	}
	return nil
}

// Interrupt sends SIGINT to the process's group.
func (p *Process) Interrupt(ctx context.Context) error {
	return p.conn.call(ctx, "process/signal", processParams{ID: p.id, Signal: "interrupt"}, nil)
}

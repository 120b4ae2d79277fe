// Package execclient speaks to Codex exec-server. A Conn makes typed calls, a
// Supervisor keeps a machine's shared server running, and Conn.StartSandbox
// starts a second server inside Codex's sandbox.
//
// It decides nothing: callers pass paths and commands that policy has checked.
// contract_test.go pins each behaviour of the server that this package relies on.
package execclient

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"codehands/policy"
)

// serverArgs start exec-server. A call that blocks, such as a write to a
// process that does not read, holds one of the request slots.
var serverArgs = []string{"exec-server", "--listen", "stdio", "--concurrent-requests", "256"}

// Info is what a server says of its machine.
type Info struct {
	Version string
	System  policy.System
	Home    string
	Shell   string
	// CodexRoot holds bin/codex and the programs that ship with it.
	CodexRoot string
}

// Codex returns the path of the server's own binary.
func (i Info) Codex() string { return i.program("bin/codex") }

// Ripgrep returns the path of the rg that ships with Codex.
func (i Info) Ripgrep() string { return i.program("codex-path/rg") }

func (i Info) program(name string) string {
	if i.System == policy.Windows {
		name += ".exe"
	}
	return i.CodexRoot + "/" + name
}

// Conn is a connection to one exec-server. It is safe for concurrent use.
type Conn struct {
	Info Info

	rpc       *jsonrpc2.Conn
	lastID    atomic.Uint64
	codexHome string
	local     bool            // it runs unconfined on this machine
	gone      <-chan struct{} // closed when a shared server's process has ended
	orphans   chan []string   // once it has ended: the processes that were running
	// passEnv hands the server's own variables to its processes. Inside a
	// sandbox they name its proxy.
	passEnv bool
	// outside is the server around a macOS sandbox, within which ps cannot run.
	outside *Conn

	delivering sync.Mutex // no output follows the news that a process is lost

	mu        sync.Mutex
	payloads  map[uint64]*payload // by request id, while its caller waits
	processes map[string]*Process
	bodies    map[string]*HTTPResponse
}

// connect shakes hands with the server at the other end of pipe, and closes
// pipe when the connection ends.
func connect(ctx context.Context, pipe io.ReadWriteCloser, codexHome string) (*Conn, error) {
	c := &Conn{
		codexHome: codexHome, orphans: make(chan []string, 1),
		payloads: map[uint64]*payload{}, processes: map[string]*Process{}, bodies: map[string]*HTTPResponse{},
	}
	lines := newStream(c, pipe)
	handler := jsonrpc2.AsyncHandler(jsonrpc2.HandlerWithError(c.answer))
	c.rpc = jsonrpc2.NewConn(context.WithoutCancel(ctx), lines, handler, jsonrpc2.OnSend(lines.prepare), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go c.abandonWhenDone()
	if err := c.initialize(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) initialize(ctx context.Context) error {
	params := struct {
		ClientName string `json:"clientName"`
	}{"codehands"}
	var result struct {
		Environment struct {
			Version  string        `json:"executorVersion"`
			System   policy.System `json:"platformOs"`
			Home     fileURI       `json:"userHomeDir"`
			PathDirs []fileURI     `json:"prependPathDirs"`
			Shell    struct {
				Path string `json:"path"`
			} `json:"shell"`
		} `json:"environmentInfo"`
	}
	if err := c.call(ctx, "initialize", params, &result); err != nil {
		return err
	}
	found := result.Environment
	c.Info = Info{Version: found.Version, System: found.System, Home: string(found.Home), Shell: found.Shell.Path}
	if len(found.PathDirs) > 0 {
		c.Info.CodexRoot = found.System.Parent(string(found.PathDirs[0]))
	}
	// The only notification ever sent: any other one ends the connection.
	return c.rpc.Notify(ctx, "initialized", struct{}{})
}

// call sends one request. It decodes the reply into result unless that is nil.
func (c *Conn) call(ctx context.Context, method string, params, result any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	if len(encoded) > maxRequestBytes {
		return errRequestTooLarge
	}
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	id, carried := c.lastID.Add(1), &payload{params: encoded, result: result, answered: answered}
	c.mu.Lock()
	c.payloads[id] = carried
	c.mu.Unlock()

	err = c.rpc.Call(waiting, method, nil, nil, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))

	c.mu.Lock()
	delete(c.payloads, id)
	c.mu.Unlock()
	carried.filling.Wait()
	switch refusal, refused := errors.AsType[*jsonrpc2.Error](err); {
	case carried.filled:
		return carried.err
	case refused:
		return &serverError{refusal}
	case ctx.Err() != nil:
		return errTimeout
	}
	return ErrLost
}

// acquire is call for a request that leaves something on the server. If the
// caller gives up, release runs after the reply: sent sooner, it could overtake the request.
func (c *Conn) acquire(ctx context.Context, method string, params, result any, release func()) error {
	replied := make(chan error, 1)
	go func() { replied <- c.call(context.WithoutCancel(ctx), method, params, result) }()
	select {
	case err := <-replied:
		return err
	case <-ctx.Done():
		go func() {
			if err := <-replied; err == nil {
				release()
			}
		}()
		return errTimeout
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.rpc.DisconnectNotify() }

// Alive reports whether the connection has not ended yet.
func (c *Conn) Alive() bool { return !isClosed(c.Done()) }

// Close ends the server and its processes.
func (c *Conn) Close() { _ = c.rpc.Close() } // fails only when already closed

// abandonWhenDone tells everything that waits on the server that it is gone.
func (c *Conn) abandonWhenDone() {
	<-c.Done()
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.mu.Lock()
	processes, bodies := c.processes, c.bodies
	c.processes, c.bodies = map[string]*Process{}, map[string]*HTTPResponse{}
	c.mu.Unlock()
	var orphans []string
	for id, process := range processes {
		process.lose()
		orphans = append(orphans, id)
	}
	c.orphans <- orphans
	for _, response := range bodies {
		response.finish(ErrLost)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Package stdioadapter relays an MCP client's stdio to the core. It has no tools
// and no rules. It knows just enough of the protocol to outlive a core: the
// handshake to resume with, and which calls would otherwise never be answered.
package stdioadapter

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"errors"
	"io"
	"math"
	"net"
	"strings"
	"sync"

	"codehands/router/control"
	"codehands/router/state"
)

// JSON-RPC's error codes.
const (
	invalidRequest = -32600
	internalError  = -32603
)

const coreLost = "CodeHands stopped during this call, which may or may not have taken effect; check, then call again and it will start anew"

// Relay passes messages between a client and dir's core, bringing one up whenever
// there is none. The folders are workspaces for as long as it runs. It returns
// when in ends and its calls are answered, or when ctx is done.
func Relay(ctx context.Context, dir state.Dir, folders []string, in io.Reader, out io.Writer) error {
	r := &relay{dir: dir, out: out, self: control.Adapter{ID: rand.Text(), Folders: folders}}
	if err := r.connect(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- r.forward(ctx, in) }() // reading stdin cannot be interrupted
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}

type relay struct {
	dir  state.Dir
	self control.Adapter
	core *link

	writing sync.Mutex
	out     io.Writer
}

func (r *relay) connect(ctx context.Context) (err error) {
	// An idle core may leave between being found and being used.
	for range 3 {
		var client *control.Client
		if client, err = control.Ensure(ctx, r.dir); err != nil {
			return err
		}
		var conn net.Conn
		if conn, err = control.MCP.Open(ctx, client, r.self); err == nil {
			r.core = newLink(conn)
			go r.answer(r.core)
			return nil
		}
	}
	return err
}

// forward sends the client's messages on.
func (r *relay) forward(ctx context.Context, in io.Reader) error {
	in = io.MultiReader(in, strings.NewReader("\n")) // the last message may lack its newline
	for lines := control.NewLines(in, control.MaxMessage); ; {
		switch line, err := lines.Next(); {
		case errors.Is(err, control.ErrTooLong):
			r.write(errorLine(idAtEnds(line), invalidRequest, err.Error()))
		case errors.Is(err, io.EOF):
			r.core.finish()
			return nil
		case err != nil:
			return err
		default:
			r.send(ctx, line)
		}
	}
}

func (r *relay) send(ctx context.Context, line []byte) {
	message := readHead(line)
	if message.Method == "notifications/cancelled" {
		id := params[struct {
			ID jsontext.Value `json:"requestId"`
		}](line).ID
		_ = id.Canonicalize()
		r.core.settle(string(id))
	}
	if !message.isCall() {
		_, _ = r.core.conn.Write(line) // it means nothing to another core
		return
	}
	for id := string(message.ID); !r.core.call(id, line); {
		if err := r.connect(ctx); err != nil {
			r.write(errorLine(id, internalError, err.Error()))
			return
		}
	}
	if message.Method == "initialize" {
		r.self.Initialize = []byte(params[jsontext.Value](line))
	}
}

// answer passes a core's messages back until it is gone, then fails the calls that it left.
func (r *relay) answer(core *link) {
	var decoder jsontext.Decoder
	for lines := control.NewLines(core.conn, math.MaxInt32); ; {
		line, err := lines.Next()
		if err != nil {
			break
		}
		r.write(line)
		core.settle(replyID(&decoder, line))
	}
	core.abandon(func(id string) { r.write(errorLine(id, internalError, coreLost)) })
}

func (r *relay) write(line []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	_, _ = r.out.Write(line) // a client that has gone closes stdin too
}

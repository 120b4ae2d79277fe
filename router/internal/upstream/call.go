package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/internal/quick"
)

const (
	callTimeout  = time.Hour
	maxKept      = 64 // finished calls that a handle still reaches
	maxKeptBytes = 2 * maxMessageBytes
)

// Call is a call to a mounted server. It outlives the request that made it.
type Call struct {
	Server, Tool string
	Handle       string // set by Keep

	cancel context.CancelFunc
	done   chan struct{}
	result Result
	err    error
}

// Start begins a call and returns at once.
func (g *Gateway) Start(serverName, tool string, arguments json.RawMessage) (*Call, error) {
	s, err := g.server(serverName)
	if err != nil {
		return nil, err
	}
	select {
	case s.running <- struct{}{}:
	default:
		return nil, fault.New(fault.LimitReached, "MCP server %s already has %d calls running; wait for one, or cancel one by its handle%s", s.name, maxRunning, g.handlesOf(s.name))
	}
	ctx, cancel := context.WithTimeout(s.life, callTimeout)
	call := &Call{Server: serverName, Tool: tool, cancel: cancel, done: make(chan struct{})}
	params := &mcp.CallToolParams{Name: tool}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	quick.Go(func() {
		defer close(call.done)
		defer cancel()
		call.result, call.err = s.call(ctx, params)
		<-s.running
	})
	return call, nil
}

func (s *server) call(ctx context.Context, params *mcp.CallToolParams) (Result, error) {
	for attempt := 0; ; attempt++ {
		l, err := s.connect(ctx)
		if err != nil {
			return Result{}, err
		}
		answer, err := l.call(ctx, params)
		refusal, refused := errors.AsType[*jsonrpc.Error](err)
		switch {
		case err == nil:
			return answer.result(), nil
		case ctx.Err() != nil:
			return Result{}, fault.New(Unavailable, "the call was cancelled, passed its hour, or %s was unmounted; check what it did before repeating it", s.name)
		case refused && !strings.Contains(err.Error(), "rejected by transport") && !errors.Is(err, mcp.ErrConnectionClosed):
			return Result{Text: refusal.Message, IsError: true}, nil
		}
		l.cut()
		if !errors.Is(err, mcp.ErrSessionMissing) || attempt > 0 { // a server that forgot the session ran nothing
			return Result{}, s.failure(l, "failed during the call", err, "it starts again on the next call; check what it did before repeating this one")
		}
	}
}

// call checks on a server when a call to it is given up. That also frees a call
// that is stuck writing to a server which has stopped reading.
func (l *link) call(ctx context.Context, params *mcp.CallToolParams) (*answer, error) {
	checked := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		l.dropIfUnresponsive()
		close(checked)
	})
	var direct *answer
	decoded, err := l.session.CallTool(expectDirect(ctx, &direct), params)
	if ctx.Err() != nil || !stop() { // a cancelled call can return before its AfterFunc has begun
		<-checked
	}
	if err != nil {
		return nil, err
	} else if direct != nil {
		return direct, nil
	}
	return answerOf(decoded)
}

// Wait returns the call's result, or finished false if patience or ctx ends first.
func (c *Call) Wait(ctx context.Context, patience time.Duration) (result Result, finished bool, err error) {
	select {
	case <-c.done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	if !c.finished() {
		return Result{}, false, nil
	}
	return c.result, true, c.err
}

// Cancel tells the server to stop, and restarts a server that no longer answers.
func (c *Call) Cancel() { c.cancel() }

func (c *Call) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Keep gives a call a handle, by which any chat can get its result.
func (g *Gateway) Keep(call *Call) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if call.Handle == "" {
		call.Handle = "m-" + strings.ToLower(rand.Text()[:8])
		g.calls = append(g.calls, call)
	}
	count, bytes := 0, 0
	for i, kept := range slices.Backward(g.calls) {
		if !kept.finished() {
			continue
		}
		if count, bytes = count+1, bytes+kept.result.bytes; kept != call && (count > maxKept || bytes > maxKeptBytes) {
			g.calls = slices.Delete(g.calls, i, i+1)
		}
	}
	return call.Handle
}

// Find returns the call that Keep gave a handle.
func (g *Gateway) Find(handle string) (*Call, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if at := slices.IndexFunc(g.calls, func(call *Call) bool { return call.Handle == handle }); at >= 0 {
		return g.calls[at], nil
	}
	return nil, fault.New(fault.NotFound, "no call has the handle %.40q; handles end with a restart, and only the last %d are kept", handle, maxKept)
}

func (g *Gateway) handlesOf(server string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var handles strings.Builder
	for _, call := range g.calls {
		if call.Server == server && !call.finished() {
			handles.WriteString(" " + call.Handle)
		}
	}
	return handles.String()
}

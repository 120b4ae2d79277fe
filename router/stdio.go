package router

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/control"
	"codehands/router/internal/gate"
	"codehands/router/internal/quick"
)

// serveAdapter serves the client of one `codehands stdio` until either side leaves.
func (c *Core) serveAdapter(ctx context.Context, adapter control.Adapter, accept func() (net.Conn, bool)) error {
	withdraw, err := c.config.Lend(adapter.Folders)
	if err != nil {
		return err
	}
	defer withdraw()
	defer c.adapters.hold()()
	conn, accepted := accept()
	if !accepted {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	pipe := &stdioConn{core: c, conn: conn, lines: control.NewLines(conn, control.MaxMessage), lifetime: ctx, hangUp: cancel}
	caller := gate.Caller{Credential: "stdio", Connection: adapter.ID, Transport: "stdio"}
	if len(adapter.Folders) > 0 {
		caller.Default = adapter.Folders[0]
	}
	pipe.client.Store(&client{Caller: caller})
	var resumed mcp.ServerSessionState
	var handshake message
	if json.Unmarshal(adapter.Initialize, &resumed.InitializeParams) == nil && json.Unmarshal(adapter.Initialize, &handshake.Params) == nil {
		resumed.InitializedParams = &mcp.InitializedParams{}
		pipe.introduce(&handshake)
	}
	if session, err := c.sdk.Connect(withClient(ctx, pipe.current), pipe, &mcp.ServerSessionOptions{State: &resumed}); err == nil {
		_ = session.Wait()
	}
	return nil
}

// stdioConn is the SDK's connection to an adapter. It answers plain calls and
// unreadable lines itself, and passes the rest on.
type stdioConn struct {
	core     *Core
	conn     net.Conn
	lines    *control.Lines
	client   atomic.Pointer[client]
	lifetime context.Context // plain calls end with the connection
	hangUp   context.CancelFunc
	running  sync.Map // request id to context.CancelFunc
}

func (s *stdioConn) current() client { return *s.client.Load() }

func (s *stdioConn) introduce(initialize *message) {
	introduced := s.current().with(initialize.handshake())
	s.client.Store(&introduced)
}

func (s *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := s.lines.Next()
		if err != nil {
			s.hangUp()
			return nil, io.EOF
		}
		if forSDK := s.route(line); forSDK != nil {
			return forSDK, nil
		}
	}
}

func (s *stdioConn) route(line []byte) jsonrpc.Message {
	request, refusal := readMessage(line)
	switch {
	case refusal != nil:
		_ = s.send(errorLine(request.ID, refusal))
		return nil
	case request.isPlainCall():
		ctx, cancel := context.WithCancel(s.lifetime)
		s.running.Store(string(request.ID), cancel)
		quick.Go(func() { s.answer(ctx, cancel, &request) })
		return nil
	case request.Method == methodInitialize:
		s.introduce(&request)
	case request.Method == methodCancelled:
		if cancel, ok := s.running.Load(string(request.Params.RequestID)); ok {
			cancel.(context.CancelFunc)()
		}
	}
	forSDK, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		_ = s.send(errorLine(request.ID, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "not a JSON-RPC 2.0 message; send one object a line"}))
		return nil
	}
	return forSDK
}

func (s *stdioConn) answer(ctx context.Context, cancel context.CancelFunc, request *message) {
	defer cancel()
	result, err := s.core.call(ctx, s.current().with(request.Params.Meta), request.callParams())
	s.running.Delete(string(request.ID))
	switch {
	case ctx.Err() != nil: // a cancelled call gets no reply
	case err != nil:
		_ = s.send(errorLine(request.ID, err))
	default:
		sendResult(request, result, s.core.identity, func(line []byte) { _ = s.send(line) })
	}
}

// send needs no lock: a connection finishes one Write before it begins the next.
func (s *stdioConn) send(line []byte) error {
	_, err := s.conn.Write(line)
	return err
}

func (s *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return s.send(append(line, '\n'))
}

func (s *stdioConn) Connect(context.Context) (mcp.Connection, error) { return s, nil }
func (s *stdioConn) Close() error                                    { return s.conn.Close() }
func (*stdioConn) SessionID() string                                 { return "" }

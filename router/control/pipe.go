package control

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
)

// Pipe is the path of a request after which the connection carries raw bytes both ways.
type Pipe[In any] string

// pipeEnd is a connection whose first bytes may have been read along with the headers.
type pipeEnd struct {
	net.Conn
	buffered io.Reader
}

func (p pipeEnd) Read(into []byte) (int, error) { return p.buffered.Read(into) }

// Handle serves the pipe on the core's mux. Until serve has called accept, its
// error goes to the caller. After that the connection is serve's to close.
func (p Pipe[In]) Handle(mux *http.ServeMux, serve func(ctx context.Context, in In, accept func() (net.Conn, bool)) error) {
	handle(mux, string(p), func(w http.ResponseWriter, request *http.Request, in In) error {
		return serve(request.Context(), in, func() (net.Conn, bool) {
			// Open sends nothing more until it has the answer, so no bytes are left in the server's buffer.
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				return nil, false
			}
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\n\r\n") // a failure shows on first use
			return conn, true
		})
	})
}

// Open connects to the pipe.
func (p Pipe[In]) Open(ctx context.Context, core *Client, in In) (net.Conn, error) {
	request, err := newRequest(ctx, string(p), in)
	if err != nil {
		return nil, err
	}
	conn, err := core.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	reader := bufio.NewReader(conn)
	if err := switchProtocols(request, conn, reader); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return pipeEnd{conn, reader}, nil
}

func switchProtocols(request *http.Request, to io.Writer, from *bufio.Reader) error {
	if err := request.Write(to); err != nil {
		return err
	}
	response, err := http.ReadResponse(from, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		return refusal(response)
	}
	return nil
}

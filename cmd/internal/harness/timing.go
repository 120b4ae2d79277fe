package harness

import (
	"bufio"
	"net"
	"net/http"
	"time"
)

// TimingHTTP is HTTP for one caller at a time. It waits on a single connection
// itself, so that a timing holds the server's work and not the hand-offs inside
// net/http's client. Its calls cannot be cancelled.
func (s *Site) TimingHTTP() *Client {
	s.t.Helper()
	return NewTimingClient(s.t, s.URL("/mcp"), Headers(s.Token()))
}

// NewTimingClient is TimingHTTP for any server. It sends header with each request.
func NewTimingClient(t T, url string, header http.Header) *Client {
	client := &Client{t: t, transport: &httpTransport{url, header, &oneConnection{}}}
	t.Cleanup(client.Close)
	return client
}

// roundTripper is what an HTTP client sends through.
type roundTripper interface {
	http.RoundTripper
	CloseIdleConnections()
}

type oneConnection struct {
	conn    net.Conn
	replies *bufio.Reader
	used    time.Time
}

func (o *oneConnection) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	if time.Since(o.used) > time.Minute { // the server closes an idle one
		o.CloseIdleConnections()
		if o.conn, err = new(net.Dialer).DialContext(request.Context(), "tcp", request.URL.Host); err != nil {
			return nil, err
		}
		o.replies = bufio.NewReaderSize(o.conn, 64<<10)
	}
	o.used = time.Now()
	whole := bufio.NewWriterSize(o.conn, int(request.ContentLength)+1024) // one write, as other clients make
	if err := request.Write(whole); err != nil {
		return nil, err
	} else if err := whole.Flush(); err != nil {
		return nil, err
	}
	return http.ReadResponse(o.replies, request)
}

func (o *oneConnection) CloseIdleConnections() {
	if o.conn != nil {
		_ = o.conn.Close()
	}
}

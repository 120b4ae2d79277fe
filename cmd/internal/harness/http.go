package harness

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
)

// HTTP returns a client of the site's port with the owner's token.
func (s *Site) HTTP() *Client {
	s.t.Helper()
	return NewHTTPClient(s.t, s.URL("/mcp"), Headers(s.Token()))
}

// Headers returns those of an MCP request with a bearer token.
func Headers(token string) http.Header {
	return http.Header{
		"Authorization":        {"Bearer " + token},
		"Content-Type":         {"application/json"},
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {Protocol},
	}
}

// NewHTTPClient returns a client of a stateless server that sends header, Host included, with each request.
func NewHTTPClient(t T, url string, header http.Header) *Client {
	client := &Client{t: t, transport: &httpTransport{url, header, &http.Transport{MaxIdleConnsPerHost: 128}}}
	t.Cleanup(client.Close)
	return client
}

// StatusError is an HTTP answer other than 200.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Body) }

type httpTransport struct {
	url    string
	header http.Header
	pool   roundTripper
}

func (h *httpTransport) exchange(ctx context.Context, id int64, message []byte) (reply, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(message))
	if err != nil {
		return reply{}, err
	}
	post.Header, post.Host = h.header, h.header.Get("Host")
	response, err := h.pool.RoundTrip(post)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	received := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	_, err = received.ReadFrom(response.Body)
	body := received.Bytes()
	switch {
	case err != nil:
		return reply{}, err
	case response.StatusCode != http.StatusOK:
		return reply{}, &StatusError{response.StatusCode, string(body)}
	case bytes.HasPrefix(body, []byte("{")):
		return decodeReply(body)
	}
	for line := range bytes.Lines(body) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			if answer, err := decodeReply(data); err != nil || answer.ID == id {
				return answer, err
			}
		}
	}
	return reply{}, fmt.Errorf("the stream ended with no reply: %q", body)
}

func (h *httpTransport) close() { h.pool.CloseIdleConnections() }

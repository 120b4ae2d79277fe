package execclient

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// Header is one HTTP header. It has no valueEnvVar, which would send a
// variable of the server's environment.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// HTTPRequest is a request that the server makes. The server filters no
// address and caps no size, so it belongs in a sandbox.
type HTTPRequest struct {
	Method, URL string
	Headers     []Header
	Body        []byte
	Timeout     time.Duration // covers the body too
}

// HTTPResponse is a response whose body may still be arriving. The server
// cannot cancel one: make the request on a Nested server and close that.
type HTTPResponse struct {
	Status  int      `json:"status"`
	Headers []Header `json:"headers"`

	onBody func([]byte)
	forget func()
	done   chan struct{}
	err    error
}

// HTTP makes a request, following redirects, and returns once the headers have
// come. onBody receives the body under the rules of an OutputFunc.
func (c *Conn) HTTP(ctx context.Context, request HTTPRequest, onBody func(chunk []byte)) (*HTTPResponse, error) {
	params := struct {
		ID        string   `json:"requestId"`
		Method    string   `json:"method"`
		URL       string   `json:"url"`
		Headers   []Header `json:"headers"`
		Body      []byte   `json:"bodyBase64,omitempty"`
		TimeoutMs int64    `json:"timeoutMs,omitzero"`
		Stream    bool     `json:"streamResponse"`
	}{rand.Text(), request.Method, request.URL, request.Headers, request.Body, request.Timeout.Milliseconds(), true}
	response := &HTTPResponse{onBody: onBody, done: make(chan struct{}), forget: func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.bodies, params.ID)
	}}
	c.mu.Lock()
	c.bodies[params.ID] = response
	c.mu.Unlock()
	if err := c.call(ctx, "http/request", params, response); err != nil {
		response.forget()
		return nil, err
	}
	return response, nil
}

func (r *HTTPResponse) handle(e event) {
	if len(e.Delta) > 0 {
		r.onBody(e.Delta)
	}
	if e.Error != "" {
		r.finish(errors.New(e.Error))
	} else if e.Done {
		r.finish(nil)
	}
}

func (r *HTTPResponse) finish(err error) {
	r.forget()
	r.err = err
	close(r.done)
}

// Done is closed when the body has ended.
func (r *HTTPResponse) Done() <-chan struct{} { return r.done }

// Err says why the body ended early, if it did. It waits for Done.
func (r *HTTPResponse) Err() error {
	<-r.done
	return r.err
}

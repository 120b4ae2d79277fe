package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"codehands/router/internal/loosejson"
)

// streamGrace lets a stream end after its answer. Cutting it would cost the next call a new connection.
const streamGrace = time.Second

// directOverHTTP takes the answer to a call out of the response that carries it.
type directOverHTTP struct {
	next    http.RoundTripper
	answers directAnswers
}

func (d *directOverHTTP) RoundTrip(request *http.Request) (*http.Response, error) {
	if !d.note(request) {
		return d.next.RoundTrip(request)
	}
	body := &siftedBody{answers: &d.answers}
	ctx, abort := context.WithCancel(context.WithoutCancel(request.Context()))
	context.AfterFunc(request.Context(), func() {
		if body.answered.Load() {
			time.AfterFunc(streamGrace, abort)
		} else {
			abort()
		}
	})
	response, err := d.next.RoundTrip(request.WithContext(ctx))
	if err == nil && response.StatusCode == http.StatusOK {
		body.events = strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
		body.Closer, body.source, response.Body = response.Body, bufio.NewReader(response.Body), body
	}
	return response, err
}

func (d *directOverHTTP) note(request *http.Request) bool {
	var head struct {
		ID     any    `json:"id"`
		Method string `json:"method"`
	}
	if request.GetBody == nil {
		return false
	}
	body, err := request.GetBody()
	if err != nil || json.UnmarshalRead(body, &head, loosejson.Options) != nil {
		return false
	}
	id, _ := jsonrpc.MakeID(head.ID) // the SDK made it
	return d.answers.sent(request.Context(), head.Method, id)
}

// siftedBody is a response with its answer taken. That must be the whole body
// or one line of an event; an answer in several lines is left to the SDK.
type siftedBody struct {
	io.Closer
	source   *bufio.Reader
	answers  *directAnswers
	answered atomic.Bool
	events   bool
	inData   bool // the current event has had a data line
	unread   []byte
	err      error
}

func (s *siftedBody) Read(into []byte) (int, error) {
	if len(s.unread) == 0 && s.err == nil {
		s.unread, s.err = s.next()
	}
	if len(s.unread) == 0 {
		return 0, s.err
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *siftedBody) next() ([]byte, error) {
	if !s.events {
		whole, err := io.ReadAll(s.source)
		return s.sift("", whole), cmp.Or(err, io.EOF)
	}
	line, err := s.source.ReadBytes('\n')
	if len(bytes.TrimRight(line, "\r\n")) == 0 {
		s.inData = false
	} else if !s.inData && bytes.HasPrefix(line, []byte("data:")) {
		line, s.inData = s.sift("data:", line), true
	}
	return line, err
}

func (s *siftedBody) sift(prefix string, text []byte) []byte {
	empty := s.answers.take(text[len(prefix):])
	if empty == nil {
		return text
	}
	s.answered.Store(true)
	message, _ := jsonrpc.EncodeMessage(empty) // an id and a constant
	return slices.Concat([]byte(prefix), message, []byte("\n"))
}

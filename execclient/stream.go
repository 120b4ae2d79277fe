package execclient

import (
	"bufio"
	"bytes"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

const (
	// The server hangs up on a line over 64 MiB, and a line to a sandbox grows
	// by a third on its way through the shared server.
	maxRequestBytes = 45 << 20
	// The server does not bound its replies, and one inside a sandbox is no
	// more trusted than the commands beside it.
	maxReplyBytes = 48 << 20
)

// stream frames messages as lines for jsonrpc2. That library goes over each
// message several times, which would cost more than the server's own work. So
// params, results and output travel beside it; it handles errors, the server's
// own requests and the end of the connection.
type stream struct {
	conn  *Conn
	pipe  io.ReadWriteCloser
	lines *bufio.Reader
	// next is the line of the request being sent; jsonrpc2 sends one at a time.
	next []byte
}

// payload is what one call carries each way.
type payload struct {
	params   []byte
	result   any                // where the result is decoded to, or nil
	answered context.CancelFunc // ends the wait in jsonrpc2, which never sees a result

	filling sync.WaitGroup // a caller that gives up must not leave while its result is being written
	filled  bool
	err     error
}

func newStream(conn *Conn, pipe io.ReadWriteCloser) *stream {
	return &stream{conn: conn, pipe: pipe, lines: bufio.NewReaderSize(pipe, 64<<10)}
}

type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params event          `json:"params"`
	Result jsontext.Value `json:"result"`
}

// event holds the fields of every notification that is used.
type event struct {
	ProcessID string `json:"processId"`
	Stream    Stream `json:"stream"`
	Chunk     []byte `json:"chunk"`
	ExitCode  int    `json:"exitCode"`
	RequestID string `json:"requestId"`
	Delta     []byte `json:"deltaBase64"`
	Done      bool   `json:"done"`
	Error     string `json:"error"`
}

func (s *stream) ReadObject(into any) error {
	line, err := s.nextForLibrary()
	if err != nil {
		s.lines = nil // a lost job keeps its connection for a day
		return err
	}
	return into.(json.Unmarshaler).UnmarshalJSON(line)
}

func (s *stream) nextForLibrary() ([]byte, error) {
	for {
		line, err := s.readLine()
		if err != nil {
			return nil, err
		}
		if id, result, usual := cutResult(line); usual {
			s.conn.fill(id, result)
			continue
		}
		var m message
		if err := json.Unmarshal(line, &m); err != nil {
			return nil, err
		}
		switch {
		case m.ID == nil:
			s.conn.deliver(m.Method, m.Params)
		case m.Result == nil:
			return line, nil
		default:
			s.conn.fill(m.ID, m.Result)
		}
	}
}

// cutResult splits a reply as the server spells it, so that its result is parsed only once.
func cutResult(line []byte) (id, result []byte, usual bool) {
	rest, opens := bytes.CutPrefix(line, []byte(`{"id":`))
	id, rest, _ = bytes.Cut(rest, []byte(","))
	rest, named := bytes.CutPrefix(rest, []byte(`"result":`))
	result, closes := bytes.CutSuffix(rest, []byte("}\n"))
	return id, result, opens && named && closes
}

// readLine returns bytes that are valid until the next call.
func (s *stream) readLine() ([]byte, error) {
	line, err := s.lines.ReadSlice('\n')
	var long []byte
	for errors.Is(err, bufio.ErrBufferFull) && len(long) < maxReplyBytes {
		long = append(long, line...)
		line, err = s.lines.ReadSlice('\n')
	}
	if errors.Is(err, bufio.ErrBufferFull) {
		return s.skipOversized(long)
	} else if long != nil {
		return append(long, line...), err
	}
	return line, err
}

// skipOversized drops the rest of a reply and fails only the call that it answers.
func (s *stream) skipOversized(start []byte) ([]byte, error) {
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = s.lines.ReadSlice('\n')
	}
	id, _, _ := bytes.Cut(start, []byte(","))
	return append(id, `,"error":{"code":0,"message":"the answer is too large; ask for a part of it"}}`...), err
}

// prepare is called just before WriteObject.
func (s *stream) prepare(request *jsonrpc2.Request, response *jsonrpc2.Response) {
	if s.next = nil; response == nil && !request.Notif {
		s.conn.mu.Lock()
		params := s.conn.payloads[request.ID.Num].params
		s.conn.mu.Unlock()
		s.next = slices.Concat(fmt.Appendf(nil, `{"id":%d,"method":%q,"params":`, request.ID.Num, request.Method), params, []byte("}\n"))
	}
}

func (s *stream) WriteObject(m any) (err error) {
	line := s.next
	if s.next = nil; line == nil {
		if line, err = jsonv1.Marshal(m); err != nil {
			return err
		}
		line = append(line, '\n')
	}
	if _, err = s.pipe.Write(line); err != nil {
		_ = s.pipe.Close() // half a line may have gone out, so nothing can follow it
	}
	return err
}

func (s *stream) Close() error { return s.pipe.Close() }

// fill gives a call its result, if it is still waiting.
func (c *Conn) fill(id, result []byte) {
	number, _ := strconv.ParseUint(string(id), 10, 64) // nobody waits for id 0
	c.mu.Lock()
	waiting := c.payloads[number]
	if waiting == nil || waiting.filled {
		c.mu.Unlock()
		return
	}
	waiting.filled = true
	waiting.filling.Add(1)
	c.mu.Unlock()
	if waiting.result != nil {
		waiting.err = json.Unmarshal(result, waiting.result)
	}
	waiting.filling.Done()
	waiting.answered()
}

// deliver passes a notification to whoever it is about. It runs on the reading
// goroutine, which keeps output in order and slows a flood at its source.
func (c *Conn) deliver(method string, e event) {
	c.delivering.Lock()
	defer c.delivering.Unlock()
	c.mu.Lock()
	process, response := c.processes[e.ProcessID], c.bodies[e.RequestID]
	c.mu.Unlock()
	switch {
	case process != nil:
		process.handle(method, e)
	case response != nil:
		response.handle(e)
	}
}

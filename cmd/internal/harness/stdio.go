package harness

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// Stdio runs `codehands stdio` and returns an initialised client of it.
func (s *Site) Stdio() *Client {
	s.t.Helper()
	return NewStdioClient(s.t, s.Command("stdio"))
}

// NewStdioClient starts any MCP server and initialises a session with it.
func NewStdioClient(t T, server *exec.Cmd) *Client {
	t.Helper()
	pipes := &stdioTransport{server: server, stdin: must(t, server.StdinPipe), ended: make(chan struct{})}
	stdout := must(t, server.StdoutPipe)
	server.Stderr, server.WaitDelay = &pipes.stderr, time.Second
	if err := server.Start(); err != nil {
		t.Fatalf("%v", err)
	}
	go pipes.read(stdout)
	client := &Client{t: t, transport: pipes}
	t.Cleanup(client.Close)

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := client.Request(ctx, "initialize", InitializeParams())
	if err == nil {
		err = pipes.write([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	if err != nil {
		t.Fatalf("initialize: %v", err)
	}
	return client
}

type stdioTransport struct {
	server  *exec.Cmd
	stdin   io.WriteCloser
	stderr  transcript
	waiting sync.Map // request id to chan reply
	ended   chan struct{}
	why     error // set before ended is closed
}

func (s *stdioTransport) read(stdout io.Reader) {
	defer close(s.ended)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), 256<<20)
	for lines.Scan() {
		answer, err := decodeReply(lines.Bytes())
		if err != nil {
			s.why = fmt.Errorf("not protocol on stdout: %q", lines.Text())
			return
		}
		if waiter, ok := s.waiting.LoadAndDelete(answer.ID); ok {
			waiter.(chan reply) <- answer
		}
	}
	err := s.server.Wait()
	s.why = fmt.Errorf("the server ended (%w): %s", err, s.stderr.String())
}

func (s *stdioTransport) write(message []byte) error {
	_, err := s.stdin.Write(append(message, '\n'))
	return err
}

func (s *stdioTransport) exchange(ctx context.Context, id int64, message []byte) (reply, error) {
	waiter := make(chan reply, 1)
	s.waiting.Store(id, waiter)
	_ = s.write(message) // if the server is gone, ended says why
	select {
	case answer := <-waiter:
		return answer, nil
	case <-s.ended:
		return reply{}, s.why
	case <-ctx.Done():
		_ = s.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
		return reply{}, ctx.Err()
	}
}

func (s *stdioTransport) close() {
	_ = s.stdin.Close()
	defer time.AfterFunc(5*time.Second, func() { _ = s.server.Process.Kill() }).Stop()
	<-s.ended
}

package router

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestRateIsPerCredentialAndRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits rateLimits
		for i := range 6 {
			if err := limits.take("a", 6); err != nil {
				t.Fatalf("call %d: %v", i, err)
			}
		}
		refusal, refused := errors.AsType[*tooFastError](limits.take("a", 6))
		if !refused || refusal.seconds != 10 {
			t.Fatalf("past the limit: %v", refusal)
		}
		if err := errors.Join(limits.take("b", 6), limits.take("a", 0)); err != nil {
			t.Errorf("another credential, or no limit: %v", err)
		}
		time.Sleep(10 * time.Second)
		if err := limits.take("a", 6); err != nil {
			t.Errorf("after the wait it named: %v", err)
		}
	})
}

// pipeListener hands a server in-memory connections, which follow a test's clock.
type pipeListener struct {
	net.Listener
	conns chan net.Conn
}

func (l pipeListener) Close() error { close(l.conns); return nil }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestStalledConnectionsAreClosed(t *testing.T) {
	for sent, limit := range map[string]time.Duration{
		"GET / HTTP/1.1\r\n": headerTimeout,
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx": bodyTimeout,
		"GET / HTTP/1.1\r\nHost: a\r\n\r\n":                        idleTimeout,
	} {
		synctest.Test(t, func(t *testing.T) {
			var waiting lobby
			server, listener := waiting.server(http.NotFoundHandler()), pipeListener{conns: make(chan net.Conn)}
			go func() { _ = server.Serve(listener) }()
			defer server.Close()
			stranger, accepted := net.Pipe()
			listener.conns <- accepted
			began := time.Now()
			_, _ = io.WriteString(stranger, sent)
			_, _ = io.Copy(io.Discard, stranger)
			if held := time.Since(began).Truncate(time.Second); held != limit {
				t.Errorf("%q held a connection for %v, want %v", sent, held, limit)
			}
			time.Sleep(time.Second) // the server lingers over a close
			if n := waiting.waiting.Len(); n != 0 {
				t.Errorf("%d closed connections are still in the lobby", n)
			}
		})
	}
}

func TestLongNamesAreCutAndLongIDsKeptApart(t *testing.T) {
	long := strings.Repeat("語", maxName)
	one := client{}.with(meta{Client: &clientInfo{long}, Thread: long + "1"})
	other := client{}.with(meta{OpenAISession: long + "2"})
	if one.Client != strings.Repeat("語", maxName/len("語")) || one.ID() == other.ID() {
		t.Errorf("got the name %q, and ids %s and %s", one.Client, one.ID(), other.ID())
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	var log strings.Builder
	broken := Core{options: Options{Log: &log}} // it has no gate
	_, err := broken.call(t.Context(), client{}, &mcp.CallToolParamsRaw{Name: "wait"})
	if err == nil || !strings.Contains(log.String(), "panic: ") || broken.calls.count() != 0 {
		t.Errorf("got %v with %d calls still counted, and the log %q", err, broken.calls.count(), log.String())
	}
}

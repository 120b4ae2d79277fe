package router

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/audit"
	"codehands/router/state"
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

func TestRefusedCallsAreLoggedUpToALimit(t *testing.T) {
	dir := state.Dir(t.TempDir())
	log, err := audit.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	core := Core{audit: log}
	_ = log.Write(audit.Record{Tool: "first"}) // starts the log's goroutine outside the fake clock
	synctest.Test(t, func(*testing.T) {
		for range 1 + loggedRefusals + 1 {
			_ = core.checkRate(client{}, "wait", 1)
		}
	})
	records, _, err := audit.Tail(dir, 2*loggedRefusals)
	if err != nil || len(records) != 1+loggedRefusals || records[1].Code != "RATE_LIMITED" || records[1].Tool != "wait" {
		t.Errorf("got %d records, %v", len(records), err)
	}
}

func TestAnIdleSessionExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := newSessions(mcp.NewServer(&mcp.Implementation{Name: "test"}, nil))
		ctx := withClient(t.Context(), func() client { return client{Credential: "a"} })
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/mcp", strings.NewReader(
			`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{}}}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
		reply := httptest.NewRecorder()
		all.handler.ServeHTTP(reply, request)
		id := reply.Header().Get(sessionHeader)
		if _, live := all.find(id, "b"); live {
			t.Error("another credential found the session")
		}
		for _, idle := range []time.Duration{sessionIdle, sessionIdle, sessionIdle + time.Second} {
			time.Sleep(idle)
			if _, live := all.find(id, "a"); live != (idle <= sessionIdle) {
				t.Errorf("after %v idle, live is %v", idle, live)
			}
		}
	})
}

func TestAnUnansweredFormTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		object := &jsonschema.Schema{Type: "object"}
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		server.AddTool(&mcp.Tool{Name: askingTool, InputSchema: object}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"form": &mcp.ElicitParams{Message: "Which?", RequestedSchema: object}}}, nil
		})
		server.AddReceivingMiddleware(new(Core).serveTools)
		away := func(ctx context.Context, _ *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		near, far := mcp.NewInMemoryTransports()
		go func() { _ = server.Run(t.Context(), far) }()
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{ElicitationHandler: away}).
			Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		began := time.Now()
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: askingTool})
		if err == nil || !strings.Contains(err.Error(), "ask in the chat") || time.Since(began) != formTimeout {
			t.Errorf("after %v: %v", time.Since(began), err)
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
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/authenticated" {
			_, _ = readBody(w, r)
		}
	})
	const upload = "POST /authenticated HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\nx"
	for sent, limit := range map[string]time.Duration{
		fmt.Sprintf(upload, smallBody):                             bodyTimeout,
		fmt.Sprintf(upload, smallBody+1):                           uploadTimeout,
		"GET / HTTP/1.1\r\n":                                       headerTimeout,
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx": bodyTimeout,
		"GET / HTTP/1.1\r\nHost: a\r\n\r\n":                        idleTimeout,
	} {
		synctest.Test(t, func(t *testing.T) {
			var waiting lobby
			server, listener := waiting.server(handler), pipeListener{conns: make(chan net.Conn)}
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
			waiting.mu.Lock()
			defer waiting.mu.Unlock()
			if n := waiting.waiting.Len(); n != 0 {
				t.Errorf("%d closed connections are still in the lobby", n)
			}
		})
	}
}

func TestLongNamesAreCutAndLongIDsKeptApart(t *testing.T) {
	long := strings.Repeat("語", maxName)
	one := client{}.with(meta{Client: &clientInfo{long}, Thread: chatID(long + "1")})
	other := client{}.with(meta{OpenAISession: chatID(long + "2")})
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

func TestDrainWaitsForUsersButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var users holds
		time.AfterFunc(1500*time.Millisecond, users.hold())
		for _, want := range []time.Duration{time.Second, time.Second / 2, 0} {
			began := time.Now()
			if users.drain(time.Second); time.Since(began).Round(100*time.Millisecond) != want {
				t.Errorf("waited %v, want %v", time.Since(began), want)
			}
		}
	})
}

package upstream

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/config"
)

func TestCallsShareAConnectionThoughAStreamEndsAfterItsAnswer(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	server.AddTool(&mcp.Tool{Name: "0", InputSchema: map[string]string{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		time.Sleep(5 * time.Millisecond)
	}))
	var opened atomic.Int32
	web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	web.Start()
	t.Cleanup(web.Close)
	gateway := mount(t, config.MCPServer{URL: web.URL})
	const calls = 30
	for range calls {
		if _, err := finish(t, gateway); err != nil {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
	if opened.Load() > calls/2 {
		t.Errorf("%d calls opened %d connections", calls, opened.Load())
	}
}

func TestCancellingACallEndsItsRequest(t *testing.T) {
	arrived, ended := make(chan struct{}), make(chan struct{})
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a hang-up
		close(arrived)
		<-r.Context().Done()
		close(ended)
	}))
	defer web.Close()
	ctx, cancel := context.WithCancel(expectDirect(t.Context(), new(*answer)))
	go func() {
		<-arrived
		cancel()
	}()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, web.URL, strings.NewReader(`{"id":1,"method":"tools/call"}`))
	if response, err := (&directOverHTTP{next: web.Client().Transport}).RoundTrip(request); err == nil {
		_ = response.Body.Close()
		t.Error("a cancelled request was answered")
	}
	<-ended
}

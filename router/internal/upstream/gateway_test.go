package upstream

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/config"
)

func mount(t *testing.T, settings config.MCPServer) *Gateway {
	t.Helper()
	gateway := New(Host{Folder: t.TempDir(), Path: func(context.Context) string { return os.Getenv("PATH") }})
	gateway.Configure(map[string]config.MCPServer{"s": settings})
	t.Cleanup(gateway.Close)
	return gateway
}

// serve mounts a server whose tools all answer with size bytes.
func serve(t *testing.T, tools, size int, options mcp.StreamableHTTPOptions) *Gateway {
	t.Helper()
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	for i := range tools {
		server.AddTool(&mcp.Tool{Name: strconv.Itoa(i), InputSchema: map[string]string{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Repeat("x", size)}}}, nil
		})
	}
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	t.Cleanup(web.Close)
	return mount(t, config.MCPServer{URL: web.URL})
}

func finish(t *testing.T, gateway *Gateway) (*Call, error) {
	t.Helper()
	call, err := gateway.Start("s", "0", nil)
	if err != nil {
		t.Fatal(err)
	}
	_, finished, err := call.Wait(t.Context(), time.Minute)
	if !finished {
		t.Fatal("the call hangs")
	}
	return call, err
}

func TestServerThatKeepsEndingIsPaused(t *testing.T) {
	gateway := mount(t, config.MCPServer{Command: "sh", Args: []string{"-c", "echo no licence key >&2; exit 3"}})
	for i := range maxQuickEnds + 1 {
		_, err := finish(t, gateway)
		if !fault.Is(err, Unavailable) || !strings.Contains(err.Error(), "no licence key") || strings.Contains(err.Error(), "paused") != (i == maxQuickEnds) {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestACommandMayStartAtTheHome(t *testing.T) {
	t.Setenv("HOME", "/bin")
	if _, err := finish(t, mount(t, config.MCPServer{Command: "~/sh", Args: []string{"-c", "echo it ran >&2"}})); !strings.Contains(err.Error(), "it ran") {
		t.Error(err)
	}
}

func TestOversizedAnswersOverHTTP(t *testing.T) {
	for _, options := range []mcp.StreamableHTTPOptions{{}, {JSONResponse: true, Stateless: true}} {
		if _, err := finish(t, serve(t, 1, maxMessageBytes, options)); !fault.Is(err, Unavailable) {
			t.Errorf("%+v: %v", options, err)
		}
	}
	if _, failures := serve(t, maxTools+1, 0, mcp.StreamableHTTPOptions{}).Search(t.Context(), ""); !fault.Is(failures["s"], Unavailable) {
		t.Errorf("too many tools: %v", failures)
	}
}

func TestOnlyTheLastResultsAreKept(t *testing.T) {
	for calls, bytes := range map[int]int{maxKept + 1: 1, 3: maxKeptBytes/3 + 1} {
		gateway, done := New(Host{}), make(chan struct{})
		close(done)
		var handles []string
		for range calls {
			image := answer{Content: []block{{Type: "image", Data: make([]byte, bytes)}}}
			handles = append(handles, gateway.Keep(&Call{done: done, result: image.result()}))
		}
		_, oldest := gateway.Find(handles[0])
		if _, next := gateway.Find(handles[1]); !fault.Is(oldest, fault.NotFound) || next != nil {
			t.Errorf("%d results: oldest: %v; next: %v", calls, oldest, next)
		}
	}
}

func TestAnEndedServerIsReportedThoughItsChildHoldsItsOutput(t *testing.T) {
	// The child leaves the process group, and ends when its output is closed.
	const script = `read -r request; setsid sh -c 'while echo; do sleep 0.1; done' 2>/dev/null & sleep 0.3; exit 3`
	if _, err := finish(t, mount(t, config.MCPServer{Command: "sh", Args: []string{"-c", script}})); !fault.Is(err, Unavailable) || !strings.Contains(err.Error(), "exit status 3") {
		t.Error(err)
	}
}

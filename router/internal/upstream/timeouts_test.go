package upstream

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/config"
)

// inMemory serves requests by their host's name with no network, so that a test can run on a fake clock.
type inMemory map[string]http.Handler

func (m inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, served := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(served)
		m[request.URL.Host].ServeHTTP(reply, request)
	}()
	select {
	case <-served:
	case <-request.Context().Done():
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return reply.Result(), nil
}

// onFakeClock runs a test against mounted servers, each of a kind: one whose
// tool "0" never ends, one that never answers, or one that always fails.
func onFakeClock(t *testing.T, kinds map[string]string, test func(*testing.T, *Gateway)) {
	t.Helper()
	defer func(was http.RoundTripper) { http.DefaultTransport = was }(http.DefaultTransport)
	synctest.Test(t, func(t *testing.T) {
		server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
		server.AddTool(&mcp.Tool{Name: "0", InputSchema: map[string]string{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			<-t.Context().Done()
			return &mcp.CallToolResult{}, nil
		})
		http.DefaultTransport = inMemory{
			"endless": mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: true, Stateless: true}),
			"mute":    http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
			"broken":  http.NotFoundHandler(),
		}
		gateway, mounted := New(Host{}), map[string]config.MCPServer{}
		for name, kind := range kinds {
			mounted[name] = config.MCPServer{URL: "http://" + kind + "/mcp"}
		}
		gateway.Configure(mounted)
		t.Cleanup(func() {
			gateway.Close()
			time.Sleep(time.Minute) // for the SDK's goodbyes
		})
		test(t, gateway)
	})
}

func TestAStartAndACallEndAtTheirTimeLimits(t *testing.T) {
	for kind, want := range map[string]struct {
		limit time.Duration
		words string
	}{"mute": {startTimeout, "did not start"}, "endless": {callTimeout, "passed its hour"}} {
		onFakeClock(t, map[string]string{"s": kind}, func(t *testing.T, gateway *Gateway) {
			call, err := gateway.Start("s", "0", nil)
			if err != nil {
				t.Fatal(err)
			}
			if _, finished, err := call.Wait(t.Context(), want.limit-time.Second); finished {
				t.Fatalf("%s ended early: %v", kind, err)
			}
			const goodbye = 5 * time.Second // the SDK may spend this on telling a mute server that it has given up
			if _, _, err := call.Wait(t.Context(), 2*time.Second+goodbye); !fault.Is(err, Unavailable) || !strings.Contains(err.Error(), want.words) {
				t.Errorf("%s: got %v", kind, err)
			}
		})
	}
}

func TestASearchLeavesAStragglerOut(t *testing.T) {
	onFakeClock(t, map[string]string{"quick": "endless", "slow": "mute"}, func(t *testing.T, gateway *Gateway) {
		began := time.Now()
		if tools, failures := gateway.Search(t.Context(), ""); len(tools) != 1 || !fault.Is(failures["slow"], fault.Timeout) || time.Since(began) != stragglerWait {
			t.Errorf("after %v: %v, %v", time.Since(began), tools, failures)
		}
	})
}

func TestAPausedServerIsTriedAgain(t *testing.T) {
	onFakeClock(t, map[string]string{"s": "broken"}, func(t *testing.T, gateway *Gateway) {
		paused := func() bool {
			_, err := finish(t, gateway)
			return err != nil && strings.Contains(err.Error(), "paused")
		}
		for range maxQuickEnds {
			paused()
		}
		if time.Sleep(pauseAfterEnd - 1); !paused() {
			t.Error("the pause ended early")
		}
		if time.Sleep(time.Nanosecond); paused() {
			t.Error("the pause goes on")
		}
	})
}

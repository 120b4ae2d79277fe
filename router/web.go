package router

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"

	"codehands/policy/fault"
	"codehands/router/internal/transfer"
)

// routes are all that is served on a port or through a tunnel.
func (c *Core) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", c.serveMCP)
	mux.HandleFunc("/mcp/{$}", c.serveMCP)
	mux.HandleFunc("GET /health", c.serveHealth)
	mux.HandleFunc("/{$}", pointToEndpoint)
	mux.HandleFunc("/sse", pointToEndpoint)
	mux.HandleFunc(transfer.Path, c.serveTransfer)
	c.auth.Mount(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Reading the origins looks at the config file, which a local call is spared.
		if !isLoopbackName(hostName(r.Host)) && !c.origins().acceptsHost(r.Host) {
			http.Error(w, "CodeHands does not answer to this Host. Behind your own tunnel or proxy, set publicUrl in the config.", http.StatusForbidden)
			return
		}
		defer c.httpRequests.hold()()
		mux.ServeHTTP(w, r)
	})
}

// pointToEndpoint answers the addresses that people give a client by mistake.
func pointToEndpoint(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "This is CodeHands. Its MCP endpoint is /mcp at this address, over Streamable HTTP.", http.StatusNotFound)
}

// serveTransfer trusts a request for as long as it lasts: without a good ticket, that is no time at all.
func (c *Core) serveTransfer(w http.ResponseWriter, r *http.Request) {
	defer c.lobby.admit(r)()
	defer c.users.hold()()
	c.transfers.ServeHTTP(w, r)
}

// serveHealth answers anyone, so it gives causes without paths or names.
func (c *Core) serveHealth(w http.ResponseWriter, _ *http.Request) {
	health := struct {
		Status   string   `json:"status"`
		Problems []string `json:"problems,omitempty"`
	}{Status: "ok"}
	status := http.StatusOK
	if c.config.Fault() != nil {
		health.Status = "degraded"
		health.Problems = append(health.Problems, "the config file is invalid, so the last good one is in use; see `codehands status`")
	}
	if err := c.gate.Health(); err != nil {
		health.Status, status = "degraded", http.StatusServiceUnavailable
		health.Problems = append(health.Problems, "the executor is down ("+string(fault.From(err).Code)+"), and the next call tries again; see `codehands status`")
	}
	body, _ := json.Marshal(health)
	writeJSON(w, status, append(body, '\n'))
}

// site is the routes, served on one loopback port.
type site struct {
	server *http.Server
	port   int
}

func (s *site) origin() string { return "http://127.0.0.1:" + strconv.Itoa(s.port) }

// open serves on a port, or on any free one for 0.
func (c *Core) open(ctx context.Context, port int) (*site, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		if cause, ok := errors.AsType[syscall.Errno](err); ok {
			err = cause
		}
		return nil, fmt.Errorf("cannot serve on port %d: %w; choose another with --port, or with port in the config", port, err)
	}
	opened := &site{server: c.lobby.server(c.routes()), port: listener.Addr().(*net.TCPAddr).Port}
	go func() { _ = opened.server.Serve(gatheringListener{listener}) }()
	return opened, nil
}

// Package router is the core: the one process that serves a state folder's
// clients. A request passes limits, Host and Origin, authentication, a tool and
// the gate, in that order. Start with Open, then Core.Serve.
package router

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/approval"
	"codehands/router/audit"
	"codehands/router/auth"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/internal/gate"
	"codehands/router/internal/quick"
	"codehands/router/internal/replay"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/tools"
	"codehands/router/state"
)

const (
	// linger is how long a core on demand outlives its last user, who may be about to reconnect.
	linger = 2 * time.Second
	// drainTimeout is how long a stopping core lets running calls finish.
	drainTimeout = 2 * time.Second
	// replyTimeout is the part of it for which a port or tunnel stays open to carry their replies.
	replyTimeout = drainTimeout / 2
)

// Options says what kind of core to be.
type Options struct {
	State   state.Dir
	Version string
	// OnDemand makes it exit once it has no clients and no jobs. Otherwise it
	// serves no port until a run is attached.
	OnDemand bool
	// Log gets the download's progress and any panic.
	Log io.Writer
}

// Core serves one state folder.
type Core struct {
	options   Options
	started   time.Time
	control   *control.Listener
	config    *config.Store
	audit     *audit.Log
	approvals *approval.Board
	auth      *auth.Server
	gate      *gate.Gate
	transfers http.Handler

	identity  *mcp.Implementation
	protocols map[string]bool
	tools     *toolkit.Set
	changing  map[string]bool // by tool name
	sdk       *mcp.Server
	stateless http.Handler
	sessions  *sessions
	lost      replay.Table[*mcp.CallToolResult]
	awaited   awaited
	rates     rateLimits
	lobby     lobby
	threads   quick.Threads

	users, adapters, calls, httpRequests holds

	standby    *site // of a core on demand, so that approval and transfer links work
	attaching  sync.Mutex
	run        atomic.Pointer[run]
	unprepared atomic.Pointer[error] // why Codex or the sandbox cannot be used
}

// Open makes this process the core of the state folder, or returns control.ErrRunning.
// It waits for nothing: Codex and the sandbox are looked at on first use.
func Open(options Options) (_ *Core, err error) {
	c := &Core{options: options, started: time.Now()}
	if c.control, err = control.Listen(options.State); err != nil {
		return nil, err
	}
	if err := c.openParts(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.openMCP()
	c.config.OnFault(func(error) { c.report() })
	c.config.OnChange(func(*config.Config) { c.report() })
	return c, nil
}

func (c *Core) openParts() (err error) {
	dir := c.options.State
	if c.config, err = config.Open(dir); err != nil {
		return err
	}
	if c.audit, err = audit.Open(dir); err != nil {
		return err
	}
	linkOrigin := func() string { return c.origins().best() }
	c.approvals = approval.NewBoard(c.config, linkOrigin)
	c.auth = auth.NewServer(auth.Options{
		Store: auth.NewStore(dir), Approvals: c.approvals, Config: c.config.Current,
		Origins: func() (local, public string) { now := c.origins(); return now.local, now.public },
	})
	c.gate, err = gate.New(gate.Options{State: dir, Config: c.config, Audit: c.audit, Approvals: c.approvals, Progress: c.options.Log})
	if err != nil {
		return err
	}
	c.transfers = c.gate.Transfers(linkOrigin)
	return nil
}

func (c *Core) openMCP() {
	c.identity = &mcp.Implementation{Name: "codehands", Version: c.options.Version}
	c.protocols, c.changing = map[string]bool{}, map[string]bool{}
	for _, version := range mcp.SupportedProtocolVersions() {
		c.protocols[version] = true
	}
	c.tools = tools.All()
	for _, tool := range c.tools.Tools() {
		c.changing[tool.Name] = tool.Effect != toolkit.Reads
	}
	c.sdk = c.newSDKServer()
	c.stateless = newSDKHandler(c.sdk, true)
	c.sessions = newSessions(c.newSDKServer())
}

// Serve runs the core until ctx ends or it is told to stop, then ends its jobs.
func (c *Core) Serve(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.threads.Start()
	defer c.threads.Stop()
	if c.options.OnDemand {
		if c.standby, err = c.open(ctx, c.config.Current().Port); err != nil {
			c.standby, err = c.open(ctx, 0)
		}
		if err != nil {
			return errors.Join(err, c.close())
		}
		go c.stopWhenIdle(ctx, stop)
		go c.prepare(ctx)
	}
	owner := &http.Server{
		Handler:           c.controlRoutes(stop),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTimeout,
	}
	go func() { _ = owner.Serve(c.control) }()
	<-ctx.Done()

	deadline := time.Now().Add(drainTimeout)
	draining, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	_ = owner.Shutdown(draining)
	if c.standby != nil {
		c.httpRequests.drain(time.Until(deadline) - replyTimeout)
		_ = c.standby.server.Close()
	}
	c.calls.drain(time.Until(deadline))
	return c.close()
}

func (c *Core) stopWhenIdle(ctx context.Context, stop func()) {
	for seen := int64(-1); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(linger):
		}
		switch total := c.users.total.Load(); {
		case c.users.count() > 0 || c.calls.count() > 0 || c.gate.Busy():
			seen = -1
		case total == seen:
			stop()
		default:
			seen = total
		}
	}
}

// close undoes as much as Open did.
func (c *Core) close() (err error) {
	if c.gate != nil {
		c.gate.Close()
	}
	if c.audit != nil {
		err = c.audit.Close()
	}
	if c.config != nil {
		c.config.Close()
	}
	return errors.Join(err, c.control.Release())
}

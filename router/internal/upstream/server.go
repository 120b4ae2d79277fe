package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/config"
)

const (
	startTimeout  = 2 * time.Minute // npx and uvx may install first
	healthyAfter  = 10 * time.Second
	maxQuickEnds  = 5 // in a row, before a pause
	pauseAfterEnd = 5 * time.Second
	maxRunning    = 16 // calls to one server
	// Servers of the older protocol can hang or crash on the newer one's first request.
	firstProtocol = "2025-11-25"
)

type server struct {
	name    string
	config  config.MCPServer
	host    Host
	life    context.Context // ends when the server is unmounted
	unmount context.CancelFunc
	running chan struct{}

	mu        sync.Mutex
	current   *link
	quickEnds int
}

// A link is one run of a server.
type link struct {
	ready, gone chan struct{}
	cut         context.CancelFunc
	life        context.Context
	session     *mcp.ClientSession // once ready, unless err is set
	err         error
	stderr      lastWords
	endedAt     time.Time
}

func newServer(name string, settings config.MCPServer, host Host) *server {
	life, unmount := context.WithCancel(context.Background())
	return &server{name: name, config: settings, host: host, life: life, unmount: unmount, running: make(chan struct{}, maxRunning)}
}

// connect returns the running server, starting it if need be.
func (s *server) connect(ctx context.Context) (*link, error) {
	l, err := s.currentLink()
	if err != nil {
		return nil, err
	}
	select {
	case <-l.ready:
	case <-ctx.Done():
		return nil, fault.New(fault.Timeout, "MCP server %s is still starting; try again shortly", s.name)
	}
	if l.err != nil {
		return nil, s.failure(l, "did not start", l.err, "the owner can check its entry in mcpServers")
	}
	return l, nil
}

func (s *server) currentLink() (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch last := s.current; {
	case last != nil && last.life.Err() == nil:
		return last, nil
	case last != nil && s.quickEnds >= maxQuickEnds && time.Since(last.endedAt) < pauseAfterEnd:
		return nil, s.failure(last, "keeps ending", errors.New("it is paused"), "try again in a few seconds")
	}
	l := &link{ready: make(chan struct{}), gone: make(chan struct{})}
	l.life, l.cut = context.WithCancel(s.life)
	s.current = l
	go s.supervise(l)
	return l, nil
}

func (s *server) supervise(l *link) {
	defer close(l.gone)
	started := time.Now()
	if l.session, l.err = s.open(l); l.err != nil {
		s.ended(l, started)
		close(l.ready)
		return
	}
	close(l.ready)
	go func() {
		_ = l.session.Wait() // the calls in flight report why
		l.cut()
	}()
	<-l.life.Done()
	s.ended(l, started)
	_ = l.session.Close()
}

func (s *server) ended(l *link, started time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.quickEnds++; time.Since(started) > healthyAfter {
		s.quickEnds = 0
	}
	l.endedAt = time.Now()
	l.cut()
}

func (s *server) open(l *link) (*mcp.ClientSession, error) {
	ctx, cancel := context.WithTimeout(l.life, startTimeout)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "codehands", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	transport := s.transport(l)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: firstProtocol})
	if _, answered := errors.AsType[*jsonrpc.Error](err); ctx.Err() == nil && (answered || err != nil && s.config.URL != "") {
		return client.Connect(ctx, transport, nil)
	}
	return session, err
}

func (s *server) transport(l *link) mcp.Transport {
	if s.config.URL != "" {
		return overHTTP(s.config)
	}
	return &overStdio{server: s, link: l}
}

func (s *server) stop() {
	s.unmount()
	s.mu.Lock()
	last := s.current
	s.mu.Unlock()
	if last != nil {
		select {
		case <-last.gone:
		case <-time.After(2 * exitGrace): // an HTTP server may never answer the goodbye
		}
	}
}

func (s *server) failure(l *link, what string, cause error, next string) error {
	if said := l.stderr.String(); said != "" {
		next += ". Its last output:\n" + said
	}
	return fault.New(Unavailable, "MCP server %s %s (%.500s); %s", s.name, what, withoutURL(cause, s.config.URL), next)
}

// dropIfUnresponsive ends a run that no longer answers, so that the next call starts afresh.
func (l *link) dropIfUnresponsive() {
	const patience = 2 * time.Second
	timer := time.AfterFunc(patience, l.cut)
	defer timer.Stop()
	_, _ = l.session.ListTools(l.life, nil) // any answer will do; the newer protocol has no ping
}

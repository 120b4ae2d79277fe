package auth

import (
	"net/http"
	"sync"
	"time"

	"codehands/router/approval"
	"codehands/router/config"
)

const (
	mcpPath              = "/mcp"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	mainScope            = "codehands"
)

// Options is what a Server needs from the router.
type Options struct {
	Store     *Store
	Approvals *approval.Board
	Config    func() *config.Config
	// Origins gives the router's own addresses, such as "http://127.0.0.1:3100"
	// and "https://box.example.ts.net". public is empty when there is none.
	Origins func() (local, public string)
}

// Server authenticates calls, and serves the OAuth routes and the owner's pages.
type Server struct {
	options      Options
	store        *Store
	failedLogins *throttle
	marking      sync.Mutex // held while a client's last call is being noted
}

// NewServer does no I/O.
func NewServer(options Options) *Server {
	return &Server{options: options, store: options.Store, failedLogins: newThrottle(20, 3*time.Second)}
}

// Mount adds the routes that answer without a credential.
func (s *Server) Mount(mux *http.ServeMux) {}

func (s *Server) issuer(r *http.Request) string {
	local, _ := s.options.Origins()
	return local
}

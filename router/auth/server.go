package auth

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"codehands/router/approval"
	"codehands/router/config"
)

const (
	mcpPath              = "/mcp"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	authorizePath        = "/oauth/authorize"
	answeredPath         = "/oauth/answered"
	registerPath         = "/oauth/register"
	tokenPath            = "/oauth/token"
	revokePath           = "/oauth/revoke"

	maxBody = 32 << 10
)

// Options is what a Server needs from the router.
type Options struct {
	Store     *Store
	Approvals *approval.Board
	Config    func() *config.Config
	// Origins gives the router's own addresses, such as "http://127.0.0.1:3100"
	// and "https://box.example.ts.net". public is empty when there is none.
	Origins func() (local, public string)
	// Documents fetches clients' metadata documents; nil for the default transport.
	Documents http.RoundTripper
}

// Server authenticates calls, and serves the OAuth routes and the owner's pages.
type Server struct {
	options      Options
	store        *Store
	codes        codes
	documents    *documents
	failedLogins *throttle
	// Anyone can reach the consent page, so guesses there must not lock the approval pages.
	consentGuesses, approvalGuesses guessLimit

	hashing sync.Mutex // one passphrase at a time leaves the other cores to calls
	marking sync.Mutex // held while a client's last call is being noted
}

// NewServer does no I/O.
func NewServer(options Options) *Server {
	return &Server{
		options:         options,
		store:           options.Store,
		documents:       newDocuments(options.Documents),
		failedLogins:    newThrottle(20, 3*time.Second),
		consentGuesses:  newGuessLimit(),
		approvalGuesses: newGuessLimit(),
	}
}

// Mount adds the routes that answer without a credential. They come in two
// sorts, each with its own defences: those for programs and those for the owner's browser.
func (s *Server) Mount(mux *http.ServeMux) {
	api := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" "+path, forPrograms(handler))
		mux.Handle("OPTIONS "+path, forPrograms(handler))
	}
	for name, document := range map[string]http.HandlerFunc{
		resourceMetadataPath:                      s.serveResourceMetadata,
		"/.well-known/oauth-authorization-server": s.serveServerMetadata,
		"/.well-known/openid-configuration":       s.serveServerMetadata,
	} {
		for _, path := range []string{name, name + mcpPath, mcpPath + name} {
			api("GET", path, document)
		}
	}
	api("POST", registerPath, serveRegistration)
	api("POST", tokenPath, s.serveToken)
	api("POST", revokePath, s.serveRevocation)

	mux.Handle("GET "+authorizePath, forBrowsers(s.showConsent))
	mux.Handle("POST "+authorizePath, forBrowsers(s.answerConsent))
	mux.Handle("GET "+answeredPath, forBrowsers(s.pollConsent))
	mux.Handle("GET "+approval.PagePath+"{key}", forBrowsers(s.showApproval))
	mux.Handle("POST "+approval.PagePath+"{key}", forBrowsers(s.answerApproval))
}

// forPrograms opens a route to clients that run in a browser. That is safe
// because no route relies on a cookie or on where the caller is.
func forPrograms(handler http.HandlerFunc) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if r.Method != http.MethodOptions {
			handler(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		w.WriteHeader(http.StatusNoContent)
	}), maxBody)
}

// issuer is the one of our own origins by which the request came. Host only
// chooses among them: a client insists on the origin that its user typed.
func (s *Server) issuer(r *http.Request) string {
	local, public := s.options.Origins()
	tunnelled := public != "" && r.Header.Get("X-Forwarded-For") != ""
	if asked, err := url.Parse("http://" + r.Host); err == nil && isLoopback(asked) && !tunnelled {
		return "http://" + asked.Host
	}
	if own := s.options.Config().PublicURL; strings.EqualFold(own, "https://"+r.Host) {
		return own
	}
	return cmp.Or(public, local)
}

func isLoopback(address *url.URL) bool {
	host := address.Hostname()
	return host == "localhost" || host == "127.0.0.1" || host == "::1"
}

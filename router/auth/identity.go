package auth

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// BearerCredential is the Credential of whoever holds the owner's bearer token.
const BearerCredential = "token"

const heardPrecision = time.Minute

// Identity is who made a request.
type Identity struct {
	Credential string // BearerCredential or a [Client.ID]; no secret, and the same after a refresh
	Client     string // an OAuth client's name, in printable characters; empty for the bearer token
	ReadOnly   bool
}

// Authenticate identifies the caller. If it cannot, it answers the request and
// returns false. A valid token is served however many others have failed.
func (s *Server) Authenticate(w http.ResponseWriter, r *http.Request) (Identity, bool) {
	token := s.presentedToken(r)
	if token == "" {
		// Connectors start discovery this way, so it is never throttled.
		s.challenge(w, r, "", "send `Authorization: Bearer` with the token that `codehands token` prints, or sign in with OAuth")
		return Identity{}, false
	}
	identity, known, err := s.identify(token)
	if known {
		return identity, true
	}
	if err != nil {
		writeError(w, storeFailure())
	} else if wait := s.failedLogins.charge(sourceOf(r)); wait > 0 {
		setRetryAfter(w, wait)
		writeError(w, &oauthError{http.StatusTooManyRequests, "invalid_token", "too many requests with a wrong token; `codehands token` prints the right one"})
	} else {
		s.challenge(w, r, "invalid_token", "the token is wrong, expired or revoked; use the one that `codehands token` prints, or sign in again")
	}
	return Identity{}, false
}

func (s *Server) presentedToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	if r.URL.RawQuery != "" && s.options.Config().AllowQueryToken {
		return r.URL.Query().Get("token")
	}
	return ""
}

func (s *Server) identify(token string) (identity Identity, known bool, err error) {
	hash := hashOf(token)
	bearer, bearerErr := s.store.bearer.get()
	if bearer != "" && hashOf(bearer) == hash {
		return Identity{Credential: BearerCredential}, true, nil
	}
	grants, err := s.store.grants.get()
	if err != nil {
		return Identity{}, false, err
	}
	granted, pair := findToken(grants, hash)
	now := time.Now()
	if granted == nil || pair.AccessHash != hash || now.After(pair.Expires) {
		return Identity{}, false, bearerErr
	}
	if now.Sub(granted.LastHeard) > heardPrecision && s.marking.TryLock() {
		go func() {
			defer s.marking.Unlock()
			_ = s.store.markHeard(granted.ID, now) // only a listing depends on it
		}()
	}
	return Identity{Credential: granted.ID, Client: granted.Name, ReadOnly: granted.ReadOnly}, true, nil
}

func (s *Server) challenge(w http.ResponseWriter, r *http.Request, code, advice string) {
	header := fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", s.issuer(r)+resourceMetadataPath+mcpPath, mainScope)
	if code == "" {
		code = "unauthorized"
	} else {
		header += fmt.Sprintf(", error=%q", code)
	}
	w.Header().Set("WWW-Authenticate", header)
	writeError(w, &oauthError{http.StatusUnauthorized, code, advice})
}

func setRetryAfter(w http.ResponseWriter, wait time.Duration) (seconds int) {
	seconds = int(math.Ceil(wait.Seconds()))
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return seconds
}

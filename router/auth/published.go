package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	documentLifetime = time.Hour
	documentTimeout  = 8 * time.Second
	maxDocuments     = 64
)

// publishers are the hosts whose client ID metadata documents are read. A
// stranger chooses the URL, so any other host would let them aim the router at
// the owner's network, or learn its address.
func publishers() []string { return []string{"chatgpt.com", "claude.ai", "claude.com", "vscode.dev"} }

func isPublished(clientID string) bool { return strings.HasPrefix(clientID, "https://") }

// documents knows the clients whose id is the URL of their metadata.
type documents struct {
	client  http.Client
	fetches *throttle

	mu     sync.Mutex
	cached map[string]cachedDocument
}

type cachedDocument struct {
	client  registration
	expires time.Time
}

func newDocuments(transport http.RoundTripper) *documents {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &documents{
		client:  http.Client{Transport: transport, Timeout: documentTimeout, CheckRedirect: stay},
		fetches: newThrottle(10, 6*time.Second),
		cached:  map[string]cachedDocument{},
	}
}

func (d *documents) lookUp(r *http.Request, id string) (registration, error) {
	address, err := url.Parse(id)
	if err != nil || !slices.Contains(publishers(), address.Host) || address.User != nil ||
		strings.Contains(id, "#") || path.Clean(address.Path) != address.Path {
		return registration{}, fmt.Errorf("client metadata is read only from %s; let this client register itself, or give it the token that `codehands token` prints",
			strings.Join(publishers(), ", "))
	}
	d.mu.Lock()
	known := d.cached[id]
	d.mu.Unlock()
	if time.Now().Before(known.expires) {
		return known.client, nil
	}
	if d.fetches.charge(sourceOf(r)) > 0 {
		return registration{}, errors.New("too many clients were looked up; try again in a minute")
	}
	client, err := d.fetch(context.WithoutCancel(r.Context()), id) // a stranger who hangs up must not decide what is cached
	if err != nil {
		return registration{}, fmt.Errorf("the client's metadata at %s %w; update the client, or let it register itself", address.Host, err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.cached) >= maxDocuments {
		clear(d.cached)
	}
	d.cached[id] = cachedDocument{client, time.Now().Add(documentLifetime)}
	return client, nil
}

// fetch does not let a firewall or a bot filter keep the owner out. A client whose
// document is out of reach goes by its URL and may use only a familiar redirect,
// which is less than open registration would give it.
func (d *documents) fetch(ctx context.Context, id string) (registration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return registration{}, errors.New("has no valid address")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "CodeHands")
	unread := newRegistration(strings.TrimPrefix(id, "https://"), nil)
	unread.unread = true
	response, err := d.client.Do(request)
	if err != nil {
		return unread, nil
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return readDocument(response.Body, id)
	case status == http.StatusForbidden || status >= http.StatusTooManyRequests:
		return unread, nil
	default:
		return registration{}, fmt.Errorf("came with status %d", status)
	}
}

func readDocument(body io.Reader, id string) (registration, error) {
	var document struct {
		clientMetadata
		// ChatGPT prefers private_key_jwt, and lists "none" only here.
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	switch {
	case json.NewDecoder(io.LimitReader(body, maxBody)).Decode(&document) != nil:
		return registration{}, fmt.Errorf("is not JSON of at most %d bytes", maxBody)
	case document.ClientID != id:
		return registration{}, errors.New("describes another client")
	case document.AuthMethod != "" && !slices.Contains(append(document.AuthMethods, document.AuthMethod), authNone):
		return registration{}, errors.New(`does not allow the token endpoint method "none"`)
	}
	return newRegistration(document.Name, document.RedirectURIs), nil
}

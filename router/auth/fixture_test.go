package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"codehands/router/approval"
	"codehands/router/config"
	"codehands/router/state"
)

const (
	localOrigin  = "http://127.0.0.1:3100"
	publicOrigin = "https://box.example"
	callback     = "https://chatgpt.com/connector_platform_oauth_redirect"
	passphrase   = "a phrase for tests"
	verifier     = "a-verifier-that-is-at-least-forty-three-characters-long"
)

// fixture is a server that is called without a network, so tests can run on a fake clock.
type fixture struct {
	testing.TB
	dir       state.Dir
	config    config.Config
	published http.HandlerFunc // stands in for the hosts of client metadata
	server    *Server
	board     *approval.Board
	mux       *http.ServeMux
}

func newFixture(tb testing.TB) *fixture {
	f := &fixture{TB: tb, dir: state.Dir(tb.TempDir())}
	f.restart()
	quick := passphraseHash{Salt: "salt", Rounds: 1}
	quick.Key, _ = quick.derive(passphrase)
	f.check(f.server.store.passphrase.replace(quick))
	tb.Cleanup(f.settle)
	return f
}

func (f *fixture) restart() {
	f.settle()
	f.board = approval.NewBoard(nil, func() string { return publicOrigin })
	f.server = NewServer(Options{
		Store: NewStore(f.dir), Approvals: f.board, Documents: f,
		Config:  func() *config.Config { return &f.config },
		Origins: func() (string, string) { return localOrigin, publicOrigin },
	})
	f.mux = http.NewServeMux()
	f.server.Mount(f.mux)
	f.mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if identity, ok := f.server.Authenticate(w, r); ok {
			writeJSON(w, http.StatusOK, identity)
		}
	})
}

// settle waits for the server's background write.
func (f *fixture) settle() {
	if f.server != nil {
		f.server.marking.Lock()
		defer f.server.marking.Unlock()
	}
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	f.published(recorder, r)
	return recorder.Result(), nil
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

type reply struct {
	*httptest.ResponseRecorder
	f *fixture
}

// send takes headers as pairs of name and value. "From" is the peer's address.
func (f *fixture) send(method, address, body string, headers ...string) reply {
	if strings.HasPrefix(address, "/") {
		address = publicOrigin + address
	}
	request := httptest.NewRequestWithContext(f.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if from := request.Header.Get("From"); from != "" {
		request.RemoteAddr = from + ":1234"
	}
	recorder := httptest.NewRecorder()
	f.mux.ServeHTTP(recorder, request)
	return reply{recorder, f}
}

func (f *fixture) post(address string, form url.Values, headers ...string) reply {
	return f.send(http.MethodPost, address, form.Encode(), headers...)
}

func (f *fixture) call(token string, headers ...string) reply {
	defer f.settle()
	return f.send(http.MethodPost, "/mcp", "", append(headers, "Authorization", "Bearer "+token)...)
}

func (r reply) want(status int, texts ...string) reply {
	r.f.Helper()
	if r.Code != status {
		r.f.Fatalf("status %d, want %d: %s", r.Code, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body.String(), text) {
			r.f.Fatalf("no %q in: %s", text, r.Body)
		}
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.f.Helper()
	r.f.check(json.Unmarshal(r.Body.Bytes(), &value))
	return value
}

// sentBack returns the parameters with which the browser goes back to the client.
func (r reply) sentBack() url.Values {
	r.f.Helper()
	location, err := url.Parse(r.want(http.StatusSeeOther).Header().Get("Location"))
	r.f.check(err)
	return location.Query()
}

// with copies params and sets pairs of name and value. An empty value removes its name.
func with(params url.Values, pairs ...string) url.Values {
	changed := url.Values{}
	maps.Copy(changed, params)
	for i := 0; i < len(pairs); i += 2 {
		if changed.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			changed.Del(pairs[i])
		}
	}
	return changed
}

func (f *fixture) tryRegister(name, method string, redirectURIs ...string) reply {
	body, _ := json.Marshal(clientMetadata{Name: name, AuthMethod: method, RedirectURIs: redirectURIs})
	return f.send(http.MethodPost, registerPath, string(body))
}

func (f *fixture) register(name string) string {
	f.Helper()
	return decode[registered](f.tryRegister(name, authNone, callback).want(http.StatusCreated)).ClientID
}

func consentURL(clientID string, changes ...string) string {
	challenge := sha256.Sum256([]byte(verifier))
	return authorizePath + "?" + with(with(nil,
		"response_type", "code", "client_id", clientID, "redirect_uri", callback, "state", "a b&c", "resource", publicOrigin+"/mcp",
		"code_challenge", base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method", "S256"), changes...).Encode()
}

func allow(changes ...string) url.Values {
	return with(with(nil, "answer", "once", "passphrase", passphrase), changes...)
}

// codeForm gets consent and returns the form that exchanges its code.
func (f *fixture) codeForm(clientID string, consent ...string) url.Values {
	f.Helper()
	code := f.post(consentURL(clientID), allow(consent...)).sentBack().Get("code")
	return with(nil, "grant_type", "authorization_code", "client_id", clientID, "code", code,
		"code_verifier", verifier, "redirect_uri", callback, "resource", publicOrigin+"/mcp")
}

func (f *fixture) signIn(clientID string, consent ...string) tokens {
	f.Helper()
	return decode[tokens](f.post(tokenPath, f.codeForm(clientID, consent...)).want(http.StatusOK))
}

func (f *fixture) refresh(clientID, token string, changes ...string) reply {
	return f.post(tokenPath, with(with(nil, "grant_type", "refresh_token", "client_id", clientID, "refresh_token", token), changes...))
}

package harness

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Fetch sends one request and follows no redirect. header may hold Host.
func Fetch(t T, method, address string, header http.Header, body string) Reply {
	t.Helper()
	return fetch(t, &http.Transport{DisableKeepAlives: true}, method, address, header, body)
}

func fetch(t T, over http.RoundTripper, method, address string, header http.Header, body string) Reply {
	t.Helper()
	return must(t, func() (Reply, error) {
		request, err := http.NewRequestWithContext(context.Background(), method, address, strings.NewReader(body))
		if err != nil {
			return Reply{}, err
		}
		if header != nil {
			request.Header, request.Host = header, header.Get("Host")
		}
		response, err := over.RoundTrip(request)
		if err != nil {
			return Reply{}, err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return Reply{response.StatusCode, response.Header, string(text)}, err
	})
}

// PostForm posts a form, as a browser or an OAuth client does.
func PostForm(t T, address string, form url.Values) Reply {
	t.Helper()
	return Fetch(t, http.MethodPost, address, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
}

// Connector is an OAuth client that has registered with a site.
type Connector struct {
	ID           string `json:"client_id"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	ConsentURL   string `json:"-"`

	site     *Site
	verifier string
}

// OAuthToken signs a new client in to the running site and returns its access
// token. flags go to `codehands approve`.
func (s *Site) OAuthToken(flags ...string) string {
	s.t.Helper()
	connector := s.Register("Test connector", "https://connector.example/callback")
	connector.Exchange(s.Consent(connector.ConsentURL, flags...))
	return connector.AccessToken
}

// Register registers a public client and prepares its request for consent.
func (s *Site) Register(name, redirectURI string) *Connector {
	s.t.Helper()
	metadata, err := json.Marshal(Args{"client_name": name, "redirect_uris": []string{redirectURI}, "token_endpoint_auth_method": "none"})
	s.check(err)
	connector := &Connector{site: s, verifier: rand.Text() + rand.Text()}
	connector.accept(Fetch(s.t, http.MethodPost, s.URL("/oauth/register"), http.Header{"Content-Type": {"application/json"}}, string(metadata)))
	challenge := sha256.Sum256([]byte(connector.verifier))
	connector.ConsentURL = s.URL("/oauth/authorize?") + url.Values{
		"response_type": {"code"}, "client_id": {connector.ID}, "redirect_uri": {redirectURI}, "resource": {s.URL("/mcp")},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}.Encode()
	return connector
}

// Consent opens a consent page, approves its code from the command line, and
// returns the address to which the browser is then sent.
func (s *Site) Consent(consentURL string, flags ...string) string {
	s.t.Helper()
	code, proceed := OpenConsent(s.t, consentURL)
	s.MustRun(append([]string{"approve", code}, flags...)...)
	return proceed().Header.Get("Location")
}

// OpenConsent returns the code on a consent page, and what the page does once that is approved.
func OpenConsent(t T, consentURL string) (code string, proceed func() Reply) {
	t.Helper()
	page := Fetch(t, http.MethodGet, consentURL, nil, "")
	found := regexp.MustCompile(`(?s)name="key" value="(\w+)".*id="code">([\w-]+)<`).FindStringSubmatch(page.Body)
	if found == nil {
		t.Fatalf("no consent form: HTTP %d\n%s", page.Status, page.Body)
	}
	return found[2], func() Reply { return PostForm(t, consentURL, url.Values{"key": {found[1]}}) }
}

// Exchange trades the code in a callback address for tokens.
func (c *Connector) Exchange(callback string) {
	c.site.t.Helper()
	code := must(c.site.t, func() (*url.URL, error) { return url.Parse(callback) }).Query().Get("code")
	c.requestTokens(url.Values{"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {c.verifier}})
}

// Refresh replaces the tokens.
func (c *Connector) Refresh() {
	c.site.t.Helper()
	c.requestTokens(url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.RefreshToken}})
}

// HTTP returns an MCP client with the present access token.
func (c *Connector) HTTP() *Client {
	return NewHTTPClient(c.site.t, c.site.URL("/mcp"), Headers(c.AccessToken))
}

func (c *Connector) requestTokens(form url.Values) {
	c.site.t.Helper()
	form.Set("client_id", c.ID)
	c.accept(PostForm(c.site.t, c.site.URL("/oauth/token"), form))
}

func (c *Connector) accept(answer Reply) {
	c.site.t.Helper()
	if answer.Status >= http.StatusMultipleChoices {
		c.site.t.Fatalf("OAuth: HTTP %d: %s", answer.Status, answer.Body)
	}
	c.site.check(json.Unmarshal([]byte(answer.Body), c))
}

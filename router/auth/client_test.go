package auth

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
)

func TestRedirectsThatMayBeRegistered(t *testing.T) {
	f := newFixture(t)
	for _, uri := range []string{
		"https://claude.ai/api/mcp/auth_callback", "http://localhost/callback", "http://[::1]:8000/cb?x=1",
		"cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/callback",
	} {
		f.tryRegister("x", authNone, uri).want(http.StatusCreated)
	}
	for _, uri := range []string{
		"", "/relative", "http://example.com/cb", "http://localhost.evil.example/", "JavaScript://x/%0Aalert(1)", "data:text/html,x", "file:///etc/passwd",
		"https://chatgpt.com@evil.example/", `https://evil.example\.chatgpt.com/`, "https://ch\u0430tgpt.com/", "https://ch%D0%B0tgpt.com/",
		"https:evil.example", "https:///evil.example", "https://example.com/#x", "https://example.com/" + strings.Repeat("x", maxRedirectSize),
	} {
		f.tryRegister("x", authNone, callback, uri).want(http.StatusBadRequest, "invalid_redirect_uri")
	}
	f.tryRegister("x", authNone).want(http.StatusBadRequest, "invalid_redirect_uri")
	f.tryRegister("x", authNone, slices.Repeat([]string{callback}, maxRedirects+1)...).want(http.StatusBadRequest, "invalid_redirect_uri")
	f.tryRegister("x", "private_key_jwt", callback).want(http.StatusBadRequest, "invalid_client_metadata")
	f.tryRegister(strings.Repeat("x", maxBody), authNone, callback).want(http.StatusBadRequest, "invalid_client_metadata")
	f.send(http.MethodPost, registerPath, `{"redirect_uris": "x"`).want(http.StatusBadRequest, "invalid_client_metadata")
}

func TestALoopbackRedirectMayChangeOnlyItsPort(t *testing.T) {
	f := newFixture(t)
	client := decode[registered](f.tryRegister("Codex", authNone, "http://127.0.0.1:1/cb?a=1")).ClientID
	if back := f.post(consentURL(client, "redirect_uri", "http://127.0.0.1:50000/cb?a=1"), allow()).sentBack(); back.Get("a") != "1" || !back.Has("code") {
		t.Errorf("sent back with %v", back)
	}
	f.send(http.MethodGet, consentURL(client, "redirect_uri", "http://127.0.0.1:1/other?a=1"), "").want(http.StatusBadRequest)
}

func TestAFloodOfRegistrationsStoresNothingAndDisplacesNobody(t *testing.T) {
	f := newFixture(t)
	approved, midway := f.signIn(f.register("ChatGPT")), f.register("Claude")
	stored := func() (size int64) {
		files, err := os.ReadDir(f.dir.Path("auth"))
		f.check(err)
		for _, file := range files {
			info, err := file.Info()
			f.check(err)
			size += 1 + info.Size()
		}
		return size
	}
	before := stored()
	for i := range 1000 {
		f.send(http.MethodGet, consentURL(f.register(fmt.Sprint("stranger ", i))), "").want(http.StatusOK)
	}
	if after := stored(); after != before {
		t.Errorf("the state grew from %d to %d", before, after)
	}
	f.call(approved.AccessToken).want(http.StatusOK)
	f.signIn(midway)
}

const publishedID = "https://chatgpt.com/oauth/client.json"

func TestAPublishedClient(t *testing.T) {
	f := newFixture(t)
	fetches := 0
	f.published = func(w http.ResponseWriter, r *http.Request) {
		fetches++
		fmt.Fprintf(w, `{"client_id": %q, "client_name": "ChatGPT", "redirect_uris": [%q], "token_endpoint_auth_method": "private_key_jwt",
			"token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]}`, r.URL, callback)
	}
	f.send(http.MethodGet, consentURL(publishedID, "redirect_uri", "https://evil.example/"), "").want(http.StatusBadRequest)
	issued := f.signIn(publishedID)
	f.restart()
	f.refresh(publishedID, issued.RefreshToken).want(http.StatusOK)
	if name := decode[Identity](f.call(issued.AccessToken)).Client; name != "ChatGPT" || fetches != 1 {
		t.Errorf("%q, after %d fetches", name, fetches)
	}
	for i := range 10 {
		f.send(http.MethodGet, consentURL(fmt.Sprint(publishedID, i)), "").want(http.StatusOK)
	}
	f.send(http.MethodGet, consentURL(publishedID), "").want(http.StatusBadRequest, "many clients")
}

func TestAPublishedClientBehindABotFilter(t *testing.T) {
	f := newFixture(t)
	f.published = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	for _, uri := range []string{"https://evil.example/cb", "evil://chatgpt.com/cb"} {
		f.send(http.MethodGet, consentURL(publishedID, "redirect_uri", uri), "").want(http.StatusBadRequest)
	}
	if name := decode[Identity](f.call(f.signIn(publishedID).AccessToken)).Client; name != "chatgpt.com/oauth/client.json" {
		t.Errorf("known as %q", name)
	}
}

func TestOnlyPublishersAreAsked(t *testing.T) {
	f := newFixture(t)
	f.published = func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }
	for _, id := range []string{
		"https://127.0.0.1/c.json", "https://chatgpt.com.evil.example/c.json", "https://chatgpt.com@evil.example/c.json",
		"https://chatgpt.com:8443/c.json", "http://chatgpt.com/c.json", "https://chatgpt.com", "https://chatgpt.com/a/../c.json",
	} {
		f.send(http.MethodGet, consentURL(id), "").want(http.StatusBadRequest)
	}
}

func TestBadPublishedDocuments(t *testing.T) {
	f := newFixture(t)
	for document, want := range map[string]string{
		"<html>": "not JSON",
		`{"client_name": "` + strings.Repeat("x", maxBody) + `"}`:                               "not JSON",
		`{"client_id": "https://chatgpt.com/other.json"}`:                                       "another client",
		`{"client_id": "` + publishedID + `", "token_endpoint_auth_method": "private_key_jwt"}`: "does not allow",
	} {
		f.published = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, document) }
		f.send(http.MethodGet, consentURL(publishedID), "").want(http.StatusBadRequest, want)
	}
	f.published = func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://evil.example/", http.StatusFound)
	}
	f.send(http.MethodGet, consentURL(publishedID), "").want(http.StatusBadRequest, "status 302")
}

func FuzzClientID(f *testing.F) {
	f.Add("ChatGPT", callback)
	f.Add(strings.Repeat("語 ", 30)+"\x1b\xff", "http://localhost:1/cb")
	f.Add(newRegistration("x", []string{callback}).id(), "app:/cb")
	f.Fuzz(func(t *testing.T, text, uri string) {
		if client, ok := parseClientID(text); ok && strings.ContainsFunc(client.name, unicode.IsControl) {
			t.Errorf("a forged id carries the name %q", client.name)
		}
		issued, refused := register(clientMetadata{Name: text, RedirectURIs: []string{uri}})
		if refused != nil {
			return
		}
		client, ok := parseClientID(issued.ClientID)
		target, _ := parseRedirect(uri)
		if !ok || client.name != issued.Name || len(client.name) > maxNameSize || client.secret != digestOf(issued.Secret) || client.redirects[0] != target.digest() {
			t.Errorf("%+v came back as %+v, %v", issued, client, ok)
		}
	})
}

// silentPublisher never answers.
type silentPublisher struct{}

func (silentPublisher) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAPublisherThatNeverAnswersCountsAsOutOfReach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if client, err := newDocuments(silentPublisher{}).fetch(t.Context(), publishedID); err != nil || !client.unread || time.Since(began) != documentTimeout {
			t.Errorf("after %v: %+v, %v", time.Since(began), client, err)
		}
	})
}

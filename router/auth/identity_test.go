package auth

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func (f *fixture) bearer() string {
	token, err := NewStore(f.dir).Token()
	f.check(err)
	return token
}

func TestOnlyTheTokenIsAccepted(t *testing.T) {
	f := newFixture(t)
	f.call("").want(http.StatusUnauthorized) // before there is a token to compare with
	token := f.bearer()
	if !regexp.MustCompile(`^codehands_[A-Z2-7]{40}$`).MatchString(token) {
		t.Errorf("%q is not the shape that is masked", token)
	}
	if got := decode[Identity](f.call(token).want(http.StatusOK)); got != (Identity{Credential: BearerCredential}) {
		t.Errorf("identified as %+v", got)
	}
	f.call(token[:len(token)-1]).want(http.StatusUnauthorized, "codehands token")
	f.send(http.MethodPost, "/mcp", "", "Authorization", "Basic "+token).want(http.StatusUnauthorized)
	f.send(http.MethodPost, "/mcp", "", "Authorization", "bearer  "+token).want(http.StatusOK)

	f.send(http.MethodPost, "/mcp?token="+token, "").want(http.StatusUnauthorized)
	f.config.AllowQueryToken = true
	f.send(http.MethodPost, "/mcp?token="+token, "").want(http.StatusOK)
	f.send(http.MethodPost, "/mcp?token=wrong", "").want(http.StatusUnauthorized)
}

func TestRotationHoldsForTheNextCall(t *testing.T) {
	f := newFixture(t)
	for range 10 {
		old := f.bearer()
		f.call(old).want(http.StatusOK)
		fresh, err := NewStore(f.dir).RotateToken()
		f.check(err)
		f.call(old).want(http.StatusUnauthorized)
		f.call(fresh).want(http.StatusOK)
	}
}

func TestRacingProcessesAgreeOnOneToken(t *testing.T) {
	f := newFixture(t)
	got := make([]string, 8)
	var racing sync.WaitGroup
	for i := range got {
		racing.Go(func() { got[i], _ = NewStore(f.dir).Token() })
	}
	racing.Wait()
	for _, token := range got {
		f.call(token).want(http.StatusOK)
	}
}

func TestFailedLoginsLockNobodyElseOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		token := f.bearer()
		for range 20 {
			f.call("wrong").want(http.StatusUnauthorized)
		}
		if wait := f.call("wrong").want(http.StatusTooManyRequests).Header().Get("Retry-After"); wait != "3" {
			t.Errorf("Retry-After is %q", wait)
		}
		f.call(token).want(http.StatusOK)
		f.send(http.MethodPost, "/mcp", "").want(http.StatusUnauthorized)
		f.call("expired", "From", "198.51.100.7").want(http.StatusUnauthorized)
		time.Sleep(3 * time.Second)
		f.call("wrong").want(http.StatusUnauthorized)
	})
}

func TestSourceOf(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:1", "198.51.100.7", "192.0.2.1/32"},
		{"127.0.0.1:1", "203.0.113.9, 198.51.100.7", "198.51.100.7/32"},
		{"127.0.0.1:1", "nonsense", "127.0.0.1/32"},
		{"[2001:db8::5]:1", "", "2001:db8::/64"},
	} {
		if got := sourceOf(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}); got.String() != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestThrottleMemoryIsBounded(t *testing.T) {
	limit := newThrottle(1, time.Hour)
	for i := range maxThrottledSources + 1 {
		limit.charge(netip.MustParsePrefix(fmt.Sprintf("10.0.%d.%d/32", i/256, i%256)))
	}
	if len(limit.clearsAt) > maxThrottledSources {
		t.Errorf("%d sources are remembered", len(limit.clearsAt))
	}
}

func TestADamagedFileRefusesAndLosesNothing(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	issued, token := f.signIn(client), f.bearer()
	path := f.server.store.grants.path
	intact, err := os.ReadFile(path)
	f.check(err)
	f.check(os.WriteFile(path, intact[:len(intact)/2], 0o600))

	f.call(token).want(http.StatusOK)
	// Not 401 or invalid_grant, after which a client would discard its tokens.
	for _, refused := range []reply{f.call(issued.AccessToken), f.refresh(client, issued.RefreshToken), f.post(tokenPath, f.codeForm(client))} {
		if strings.Contains(refused.want(http.StatusInternalServerError, "codehands doctor").Body.String(), string(f.dir)) {
			t.Error("a stranger is told a path")
		}
	}
	if left, _ := os.ReadFile(path); len(left) != len(intact)/2 {
		t.Error("the damaged file was overwritten")
	}
	f.check(os.WriteFile(path, intact, 0o600))
	f.call(issued.AccessToken).want(http.StatusOK)
}

func TestStateHoldsHashesAndIsPrivate(t *testing.T) {
	f := newFixture(t)
	issued := f.signIn(f.register("ChatGPT"))
	f.check(f.server.store.SetPassphrase(passphrase))
	f.check(filepath.Walk(f.dir.Path("auth"), func(path string, file fs.FileInfo, err error) error {
		f.check(err)
		content, _ := os.ReadFile(path)
		for _, secret := range []string{issued.AccessToken, issued.RefreshToken, passphrase} {
			if strings.Contains(string(content), secret) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		if file.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
			t.Errorf("%s has mode %v", path, file.Mode())
		}
		return nil
	}))
}

func TestPassphrase(t *testing.T) {
	f := newFixture(t)
	store := f.server.store
	for _, length := range []int{MinPassphrase - 1, MaxPassphrase + 1} {
		if store.SetPassphrase(strings.Repeat("é", length)) == nil {
			t.Errorf("%d characters were accepted", length)
		}
	}
	f.check(store.checkPassphrase(passphrase))
	f.check(store.SetPassphrase("caf\u00e9 in the morning"))
	f.check(store.checkPassphrase("cafe\u0301 in the morning "))
	if store.checkPassphrase(passphrase) == nil {
		t.Error("the old passphrase still works")
	}
}

func BenchmarkAuthenticate(b *testing.B) {
	f := newFixture(b)
	for name, token := range map[string]string{"bearer": f.bearer(), "oauth": f.signIn(f.register("ChatGPT")).AccessToken} {
		request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/mcp", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, ok := f.server.Authenticate(nil, request); !ok {
					b.Fatal("refused")
				}
			}
		})
	}
}

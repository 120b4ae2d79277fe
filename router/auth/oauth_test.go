package auth

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDiscoveryAtEveryPath(t *testing.T) {
	f := newFixture(t)
	challenge := f.send(http.MethodPost, "/mcp", "").want(http.StatusUnauthorized).Header().Get("WWW-Authenticate")
	if want := `Bearer resource_metadata="https://box.example/.well-known/oauth-protected-resource/mcp", scope="codehands"`; challenge != want {
		t.Errorf("challenge is %s", challenge)
	}
	for name, want := range map[string]string{
		"/.well-known/oauth-protected-resource":   `"resource":"https://box.example/mcp"`,
		"/.well-known/oauth-authorization-server": `"issuer":"https://box.example"`,
		"/.well-known/openid-configuration":       `"code_challenge_methods_supported":["S256"]`,
	} {
		for _, path := range []string{name, name + "/mcp", "/mcp" + name} {
			f.send(http.MethodGet, path, "").want(http.StatusOK, want)
			if f.send(http.MethodOptions, path, "").want(http.StatusNoContent).Header().Get("Access-Control-Allow-Origin") != "*" {
				t.Errorf("%s is closed to browser clients", path)
			}
		}
	}
}

func TestTheIssuerIsAlwaysOneOfOurs(t *testing.T) {
	f := newFixture(t)
	f.config.PublicURL = "https://own.example"
	for _, c := range []struct{ asked, forwardedFor, want string }{
		{localOrigin, "", localOrigin},
		{"http://localhost:3100", "", "http://localhost:3100"},
		{localOrigin, "192.0.2.1", publicOrigin}, // a proxy that rewrites Host
		{"http://box.example", "", publicOrigin},
		{"http://own.example", "", "https://own.example"},
		{"https://evil.example", "", publicOrigin},
	} {
		got := f.send(http.MethodGet, c.asked+"/.well-known/oauth-authorization-server", "", "X-Forwarded-For", c.forwardedFor, "X-Forwarded-Host", "evil.example")
		if issuer := decode[serverMetadata](got).Issuer; issuer != c.want {
			t.Errorf("%+v: issuer %s", c, issuer)
		}
	}
}

func TestSignInSurvivesRestarts(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	f.restart()
	f.send(http.MethodGet, consentURL(client), "").want(http.StatusOK, "ChatGPT", "https://chatgpt.com")
	f.restart()
	back := f.post(consentURL(client, "scope", "openid offline_access"), allow()).sentBack()
	if back.Get("iss") != publicOrigin || back.Get("state") != "a b&c" {
		t.Errorf("sent back with %v", back)
	}
	exchanged := f.post(tokenPath, with(f.codeForm(client), "code", back.Get("code"))).want(http.StatusOK, `"scope":"codehands offline_access"`)
	if exchanged.Header().Get("Cache-Control") != "no-store" {
		t.Error("tokens may be cached")
	}
	first := decode[tokens](exchanged)
	f.restart()
	before := decode[Identity](f.call(first.AccessToken).want(http.StatusOK))
	second := decode[tokens](f.refresh(client, first.RefreshToken).want(http.StatusOK))
	if after := decode[Identity](f.call(second.AccessToken)); after != before || after.Client != "ChatGPT" || after.ReadOnly {
		t.Errorf("%+v became %+v", before, after)
	}
	if clients, _ := NewStore(f.dir).Clients(); len(clients) != 1 || clients[0].LastHeard.IsZero() || clients[0].Origin != "https://chatgpt.com" {
		t.Errorf("listed as %+v", clients)
	}
}

func TestReadOnlyOutlastsARefresh(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	fresh := decode[tokens](f.refresh(client, f.signIn(client, "access", "read-only").RefreshToken))
	if !decode[Identity](f.call(fresh.AccessToken)).ReadOnly {
		t.Error("the client may write")
	}
}

func TestAReusedCodeIsRefusedAndRevokesItsTokens(t *testing.T) {
	f := newFixture(t)
	form := f.codeForm(f.register("ChatGPT"))
	issued := decode[tokens](f.post(tokenPath, form).want(http.StatusOK))
	f.post(tokenPath, with(form, "code_verifier", "only the code leaked")).want(http.StatusBadRequest, "invalid_grant")
	f.call(issued.AccessToken).want(http.StatusOK)
	f.post(tokenPath, form).want(http.StatusBadRequest, "invalid_grant")
	f.call(issued.AccessToken).want(http.StatusUnauthorized)
}

func TestACodeIsBoundToItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		client := f.register("ChatGPT")
		for _, c := range []struct{ name, value, want string }{
			{"code_verifier", verifier + "x", "invalid_grant"},
			{"code_verifier", "", "invalid_grant"},
			{"redirect_uri", callback + "/", "invalid_grant"},
			{"resource", "https://other.example/mcp", "invalid_target"},
			{"client_id", f.register("Another"), "invalid_grant"},
			{"code", "", "invalid_grant"},
			{"grant_type", "client_credentials", "unsupported_grant_type"},
			{"code", strings.Repeat("x", maxBody), "invalid_request"},
		} {
			f.post(tokenPath, with(f.codeForm(client), c.name, c.value)).want(http.StatusBadRequest, c.want)
		}
		f.send(http.MethodPost, tokenPath, f.codeForm(client).Encode()+"&code=again").want(http.StatusBadRequest, "invalid_request")
		late := f.codeForm(client)
		time.Sleep(codeLifetime + time.Second)
		f.post(tokenPath, late).want(http.StatusBadRequest, "invalid_grant")
		if clients, _ := f.server.store.Clients(); len(clients) != 0 {
			t.Errorf("let in: %+v", clients)
		}
	})
}

func TestAnUnknownClientOrRedirectIsNeverFollowed(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	stranger := decode[registered](f.tryRegister("x", authNone, "https://evil.example/cb")).ClientID
	for _, address := range []string{
		consentURL("unknown"),
		consentURL(client, "redirect_uri", "https://evil.example/cb"),
		consentURL(client, "redirect_uri", callback+"?x=1"),
		consentURL(client, "redirect_uri", strings.Replace(callback, ".com", ".com:8443", 1)),
		consentURL(client, "redirect_uri", ""),
		consentURL(client, "state", strings.Repeat("x", maxAuthorizeQuery)),
		consentURL(stranger, "redirect_uri", "https://evil.example/cb", "response_type", "token"),
	} {
		f.send(http.MethodGet, address, "").want(http.StatusBadRequest, "cannot connect")
		f.post(address, allow()).want(http.StatusBadRequest)
	}
}

func TestAuthorizationErrorsCarryTheIssuer(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	for _, c := range []struct{ name, value, want string }{
		{"response_type", "token", "unsupported_response_type"},
		{"code_challenge", "", "invalid_request"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"resource", "https://other.example/mcp", "invalid_target"},
		{"resource", publicOrigin + ".evil.example/mcp", "invalid_target"},
		{"answer", "no", "access_denied"},
	} {
		back := f.post(consentURL(client, c.name, c.value), allow(c.name, c.value)).sentBack()
		if back.Get("error") != c.want || back.Get("iss") != publicOrigin || back.Get("state") != "a b&c" || back.Has("code") {
			t.Errorf("%+v: sent back with %v", c, back)
		}
	}
	for _, resource := range []string{"", publicOrigin, publicOrigin + "/mcp/", publicOrigin + "/mcp?v=2"} {
		f.send(http.MethodGet, consentURL(client, "resource", resource), "").want(http.StatusOK)
	}
}

func TestRefreshRotatesWithGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		client := f.register("Claude")
		first := f.signIn(client)
		f.call(first.RefreshToken).want(http.StatusUnauthorized)
		f.refresh(client, first.AccessToken).want(http.StatusBadRequest, "invalid_grant")
		f.refresh(f.register("Another"), first.RefreshToken).want(http.StatusBadRequest, "invalid_grant")
		f.refresh(client, first.RefreshToken, "resource", "https://other.example").want(http.StatusBadRequest, "invalid_target")

		winner := decode[tokens](f.refresh(client, first.RefreshToken).want(http.StatusOK))
		time.Sleep(refreshGrace - time.Second)
		racer := decode[tokens](f.refresh(client, first.RefreshToken).want(http.StatusOK))
		f.call(winner.AccessToken).want(http.StatusOK)

		time.Sleep(accessLifetime + time.Second)
		if expired := f.call(racer.AccessToken).want(http.StatusUnauthorized); !strings.Contains(expired.Header().Get("WWW-Authenticate"), `error="invalid_token"`) {
			t.Errorf("challenge is %s", expired.Header().Get("WWW-Authenticate"))
		}
		for range maxPairsPerClient + 1 {
			racer = decode[tokens](f.refresh(client, racer.RefreshToken).want(http.StatusOK))
			time.Sleep(time.Hour)
		}
		if grants, _ := f.server.store.grants.get(); len(grants[0].Pairs) > maxPairsPerClient {
			t.Errorf("%d pairs are kept", len(grants[0].Pairs))
		}
		f.refresh(client, winner.RefreshToken).want(http.StatusOK) // never used, so never displaced
	})
}

func TestARefreshTokenUsedAfterItsGraceRevokesItsSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		client := f.register("Claude")
		first, other := f.signIn(client), f.signIn(client)
		second := decode[tokens](f.refresh(client, first.RefreshToken).want(http.StatusOK))
		time.Sleep(refreshGrace + time.Second)
		f.refresh(f.register("Another"), first.RefreshToken).want(http.StatusBadRequest, "invalid_grant")
		f.call(second.AccessToken).want(http.StatusOK)

		f.refresh(client, first.RefreshToken).want(http.StatusBadRequest, "invalid_grant", "now revoked")
		f.call(second.AccessToken).want(http.StatusUnauthorized)
		f.refresh(client, second.RefreshToken).want(http.StatusBadRequest, "invalid_grant")
		f.call(other.AccessToken).want(http.StatusOK)
	})
}

func TestRevocation(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	byOwner, byClient, kept := f.signIn(client), f.signIn(client), f.signIn(client)
	_, err := NewStore(f.dir).Revoke(decode[Identity](f.call(byOwner.AccessToken)).Credential)
	f.check(err)
	f.post(revokePath, with(nil, "client_id", client, "token", byClient.RefreshToken)).want(http.StatusOK)
	f.post(revokePath, with(nil, "client_id", f.register("Another"), "token", kept.AccessToken)).want(http.StatusOK)
	for _, revoked := range []tokens{byOwner, byClient} {
		f.call(revoked.AccessToken).want(http.StatusUnauthorized)
		f.refresh(client, revoked.RefreshToken).want(http.StatusBadRequest, "invalid_grant")
	}
	f.call(kept.AccessToken).want(http.StatusOK)
}

func TestAClientWithASecretMustShowIt(t *testing.T) {
	f := newFixture(t)
	client := decode[registered](f.tryRegister("Claude", authSecretPost, callback).want(http.StatusCreated, `"client_secret_expires_at":0`))
	form := f.codeForm(client.ClientID)
	f.post(tokenPath, form).want(http.StatusUnauthorized, "invalid_client")
	f.post(tokenPath, with(form, "client_secret", "wrong")).want(http.StatusUnauthorized, "invalid_client")
	issued := decode[tokens](f.post(tokenPath, with(form, "client_secret", client.Secret)).want(http.StatusOK))

	// The same registration with its secret struck out is another client.
	f.refresh(f.register("Claude"), issued.RefreshToken).want(http.StatusBadRequest, "invalid_grant")
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(client.ClientID+":"+client.Secret))
	f.post(tokenPath, with(nil, "grant_type", "refresh_token", "refresh_token", issued.RefreshToken), "Authorization", basic).want(http.StatusOK)
}

func TestTheClientLimitDisplacesNobody(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	first := f.signIn(client)
	f.check(f.server.store.grants.update(func(grants *[]grant) error {
		*grants = append(*grants, make([]grant, maxClients-1)...)
		return nil
	}))
	f.post(tokenPath, f.codeForm(client)).want(http.StatusBadRequest, "codehands clients revoke")
	f.call(first.AccessToken).want(http.StatusOK)
}

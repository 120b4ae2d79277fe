package auth

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
)

func push() approval.Request { return approval.Request{Kind: approval.Command, Subject: "git push"} }

func (f *fixture) approvalURL(request approval.Request) string {
	f.Helper()
	asked := fault.From(f.board.Require(request))
	if asked == nil || asked.ApprovalURL == "" {
		f.Fatalf("no approval is asked for: %v", asked)
	}
	return asked.ApprovalURL
}

func TestTheApprovalPage(t *testing.T) {
	f := newFixture(t)
	page := f.approvalURL(push())
	f.send(http.MethodGet, page+"?answer=once&passphrase=a+phrase+for+tests", "").want(http.StatusOK, "git push")
	f.post(page, allow("answer", "always")).want(http.StatusConflict, "approve it once")
	f.post(page, allow("answer", "")).want(http.StatusConflict)
	f.post(page, allow("passphrase", strings.Repeat("x", maxBody))).want(http.StatusBadRequest)
	f.approvalURL(push())
	f.post(page, allow()).want(http.StatusOK, "Approved")
	f.post(page, allow()).want(http.StatusNotFound)
	f.check(f.board.Require(push()))

	f.post(f.approvalURL(push()), with(nil, "answer", "no")).want(http.StatusOK, "Denied")
	if err := f.board.Require(push()); !fault.Is(err, approval.Denied) {
		t.Errorf("got %v", err)
	}
}

func TestNoTokenStandsInForThePassphrase(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	for _, token := range []string{f.bearer(), f.signIn(client).AccessToken} {
		for _, page := range []string{f.approvalURL(push()), consentURL(client)} {
			f.post(page, allow("passphrase", ""), "Authorization", "Bearer "+token).want(http.StatusForbidden)
			f.post(page, allow("passphrase", token)).want(http.StatusForbidden)
		}
	}
	f.check(os.Remove(f.server.store.passphrase.path))
	f.send(http.MethodGet, consentURL(client), "").want(http.StatusOK, "<code>codehands passphrase</code>")
	f.post(f.approvalURL(push()), allow()).want(http.StatusForbidden, "No passphrase is set")
}

func TestGuessesAreLimitedEvenInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		page := f.approvalURL(push())
		var tried atomic.Int32
		var guessing sync.WaitGroup
		for range 50 {
			guessing.Go(func() {
				if f.post(page, allow("passphrase", "guess")).Code == http.StatusForbidden {
					tried.Add(1)
				}
			})
		}
		if guessing.Wait(); tried.Load() != 5 {
			t.Errorf("%d guesses were tried", tried.Load())
		}
		f.post(page, allow()).want(http.StatusTooManyRequests, "300 seconds")
		f.post(page, allow(), "From", "198.51.100.7").want(http.StatusOK)
		f.check(f.board.Require(push()))
		time.Sleep(5 * time.Minute)
		f.post(f.approvalURL(push()), allow()).want(http.StatusOK)
	})
}

func TestGuessesFromManyAddressesLockOnlyTheConsentForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		page := consentURL(f.register("ChatGPT"))
		for i := range 20 {
			f.post(page, allow("passphrase", "guess"), "From", fmt.Sprint("198.51.100.", i)).want(http.StatusForbidden)
		}
		locked := f.post(page, allow()).want(http.StatusTooManyRequests)
		f.post(f.approvalURL(push()), allow()).want(http.StatusOK)

		ticket := locked.ticket()
		_, err := f.board.Answer(ticket.Code, approval.Once)
		f.check(err)
		if !f.post(page, with(nil, "key", ticket.Key)).sentBack().Has("code") {
			t.Error("consent from the terminal was locked out")
		}
	})
}

func (r reply) ticket() approval.Ticket {
	found := regexp.MustCompile(`(?s)name="key" value="(\w+)".*id="code">([\w-]+)<`).FindStringSubmatch(r.Body.String())
	return approval.Ticket{Key: found[1], Code: found[2]}
}

func TestConsentFromATerminal(t *testing.T) {
	f := newFixture(t)
	client := f.register("ChatGPT")
	ticket := f.send(http.MethodGet, consentURL(client), "").ticket()
	proceed, poll := with(nil, "key", ticket.Key, "access", "full"), answeredPath+"?key="+ticket.Key
	f.post(consentURL(client), proceed).want(http.StatusForbidden, ticket.Code)
	f.send(http.MethodGet, poll, "").want(http.StatusAccepted)

	_, err := f.board.Answer(ticket.Code, approval.ReadOnly)
	f.check(err)
	f.send(http.MethodGet, poll, "").want(http.StatusOK)
	f.post(consentURL(f.register("Another")), proceed).want(http.StatusForbidden)
	if !decode[Identity](f.call(f.signIn(client, "passphrase", "", "key", ticket.Key, "access", "full").AccessToken)).ReadOnly {
		t.Error("the page widened what the terminal granted")
	}
	f.send(http.MethodGet, poll, "").want(http.StatusGone)
	f.post(consentURL(client), proceed).want(http.StatusForbidden)
}

func TestPagesRefuseOtherSites(t *testing.T) {
	f := newFixture(t)
	for _, page := range []string{f.approvalURL(push()), consentURL(f.register("ChatGPT"))} {
		for _, header := range [][]string{
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://evil.example"}, {"Origin", "null"},
		} {
			f.post(page, allow(), header...).want(http.StatusForbidden, "another site")
		}
		header := f.send(http.MethodGet, page, "", "Sec-Fetch-Site", "cross-site").want(http.StatusOK).Header()
		if header.Get("X-Frame-Options") != "DENY" || !strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'") {
			t.Errorf("%s may be framed: %v", page, header)
		}
	}
	f.approvalURL(push())
}

func TestHostileTextStaysText(t *testing.T) {
	f := newFixture(t)
	const hostile = "<img src=x>\"\x1b[2J\u202e"
	client := f.register(hostile)
	request := approval.Request{Kind: approval.Command, Workspace: hostile, Cwd: hostile, Subject: hostile, Details: []string{hostile}, Rule: hostile}
	for _, page := range []string{consentURL(client), f.approvalURL(request)} {
		if body := f.send(http.MethodGet, page, "").want(http.StatusOK, "&lt;img src=x&gt;").Body.String(); strings.Contains(body, "<img") || strings.ContainsAny(body, "\x1b\u202e") {
			t.Errorf("live text in: %s", body)
		}
	}
	if name := decode[Identity](f.call(f.signIn(client).AccessToken)).Client; strings.ContainsAny(name, "\x1b\u202e") {
		t.Errorf("the audit log would get %q", name)
	}
}

package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"codehands/router/approval"
)

const maxAuthorizeQuery = 16 << 10

// authorization is a valid request to sign in. It lives in the consent page's
// URL, so no flood of other requests can keep the passphrase from working.
type authorization struct {
	issuer    string
	clientID  string
	name      string
	redirect  redirect
	state     string
	challenge string
	scope     string
}

// readAuthorization returns the request in r's URL, or answers r and returns false.
func (s *Server) readAuthorization(w http.ResponseWriter, r *http.Request) (authorization, bool) {
	params := r.URL.Query()
	asked, err := s.identifyRequester(r, params)
	if err != nil {
		showNotice(w, http.StatusBadRequest, "This client cannot connect", err.Error())
		return asked, false
	}
	refused := checkAuthorization(params, asked.issuer)
	switch {
	case refused == nil:
		return asked, true
	case asked.redirect.familiar():
		asked.refuse(w, refused)
	default: // anyone can register an address, so going there unasked would make this an open redirector
		showNotice(w, http.StatusBadRequest, "This client cannot connect", refused.Description)
	}
	return asked, false
}

func (s *Server) identifyRequester(r *http.Request, params url.Values) (authorization, error) {
	if len(r.URL.RawQuery) > maxAuthorizeQuery {
		return authorization{}, fmt.Errorf("its request is longer than %d bytes", maxAuthorizeQuery)
	}
	id := params.Get("client_id")
	client, known := parseClientID(id)
	if isPublished(id) {
		var err error
		if client, err = s.documents.lookUp(r, id); err != nil {
			return authorization{}, err
		}
	} else if !known {
		return authorization{}, errors.New("its client_id was not issued here; remove the connector and add it again, leaving the client id and secret empty")
	}
	target, valid := parseRedirect(params.Get("redirect_uri"))
	if !valid || !client.allows(target) {
		return authorization{}, errors.New("its redirect_uri is not one that it registered; remove the connector and add it again")
	}
	return authorization{
		issuer:    s.issuer(r),
		clientID:  id,
		name:      client.name,
		redirect:  target,
		state:     params.Get("state"),
		challenge: params.Get("code_challenge"),
		scope:     grantedScope(params.Get("scope")),
	}, nil
}

func checkAuthorization(params url.Values, issuer string) *oauthError {
	if refused := checkUnrepeated(params); refused != nil {
		return refused
	}
	if params.Get("response_type") != "code" {
		return refusal("unsupported_response_type", "response_type must be code")
	}
	challenge, err := base64.RawURLEncoding.DecodeString(params.Get("code_challenge"))
	if err != nil || len(challenge) != sha256.Size || params.Get("code_challenge_method") != "S256" {
		return refusal("invalid_request", "a PKCE code_challenge with code_challenge_method S256 is required")
	}
	return checkResource(params, issuer)
}

// question is the request as the owner sees it in a terminal.
func (a authorization) question() approval.Request {
	return approval.Request{Kind: approval.Consent, Subject: a.name, Details: []string{a.redirect.origin()}}
}

func (a authorization) refuse(w http.ResponseWriter, refused *oauthError) {
	a.respond(w, url.Values{"error": {refused.Code}, "error_description": {refused.Description}})
}

// respond sends the browser back to the client. 303 keeps it from posting the passphrase there.
func (a authorization) respond(w http.ResponseWriter, params url.Values) {
	params.Set("iss", a.issuer)
	if a.state != "" {
		params.Set("state", a.state)
	}
	w.Header().Set("Location", a.redirect.with(params))
	w.WriteHeader(http.StatusSeeOther)
}

package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	clientID, refused := authenticateClient(w, r)
	var issued tokens
	switch form := r.PostForm; {
	case refused != nil:
	case form.Get("grant_type") == "authorization_code":
		issued, refused = s.exchangeCode(clientID, form)
	case form.Get("grant_type") == "refresh_token":
		if refused = checkResource(form, s.issuer(r)); refused == nil {
			issued, refused = asReply(s.store.refresh(clientID, form.Get("refresh_token")))
		}
	default:
		refused = refusal("unsupported_grant_type", "post a form whose grant_type is authorization_code or refresh_token")
	}
	if refused != nil {
		writeError(w, refused)
		return
	}
	writeJSON(w, http.StatusOK, issued)
}

// authenticateClient parses the form and returns the id of the client that sent it.
func authenticateClient(w http.ResponseWriter, r *http.Request) (string, *oauthError) {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return "", refusal("invalid_request", fmt.Sprintf("post an application/x-www-form-urlencoded form of at most %d bytes", maxBody))
	}
	if refused := checkUnrepeated(r.PostForm); refused != nil {
		return "", refused
	}
	id, secret := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	if user, password, basic := r.BasicAuth(); basic {
		id, _ = url.QueryUnescape(user) // our secrets hold nothing to escape
		secret = password
	}
	client, known := parseClientID(id)
	if isPublished(id) || known && (client.secret == digest{} || client.secret == digestOf(secret)) {
		return id, nil
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="CodeHands"`)
	return "", &oauthError{http.StatusUnauthorized, "invalid_client", "the client id or secret is wrong; register again"}
}

func (s *Server) exchangeCode(clientID string, form url.Values) (tokens, *oauthError) {
	code, found := s.codes.spend(form.Get("code"))
	verified := sha256.Sum256([]byte(form.Get("code_verifier")))
	switch redirectURI := form.Get("redirect_uri"); {
	case !found || code.clientID != clientID:
		return tokens{}, refusal("invalid_grant", "the code is unknown, expired or another client's; sign in again")
	case base64.RawURLEncoding.EncodeToString(verified[:]) != code.challenge:
		return tokens{}, refusal("invalid_grant", "code_verifier does not match code_challenge; sign in again")
	case redirectURI != "" && redirectURI != code.redirect.uri: // OAuth 2.1 lets a client leave it out
		return tokens{}, refusal("invalid_grant", "redirect_uri is not the one that the code was sent to; sign in again")
	case code.used:
		// Two parties know the code and its verifier, and the first may be the thief.
		_, _ = s.store.Revoke(code.grantID) // there is no grant if the first use failed
		return tokens{}, refusal("invalid_grant", "the code was used before, and its tokens are now revoked; sign in again")
	}
	if refused := checkResource(form, code.issuer); refused != nil {
		return tokens{}, refused
	}
	return asReply(s.store.addGrant(grant{
		ID: code.grantID, Name: code.name, Origin: code.redirect.origin(), ReadOnly: code.readOnly, Approved: time.Now(),
		OAuthClientID: clientID, Scope: code.scope,
	}))
}

// asReply says invalid_grant only when it is true: that makes a client throw its tokens away.
func asReply(issued tokens, err error) (tokens, *oauthError) {
	switch {
	case errors.Is(err, errUnknownRefresh), errors.Is(err, errReplayedRefresh), errors.Is(err, errTooManyClients):
		return tokens{}, refusal("invalid_grant", err.Error())
	case err != nil:
		return tokens{}, storeFailure()
	}
	return issued, nil
}

// serveRevocation lets a client end its own access (RFC 7009). An unknown token is no error.
func (s *Server) serveRevocation(w http.ResponseWriter, r *http.Request) {
	clientID, refused := authenticateClient(w, r)
	if refused != nil {
		writeError(w, refused)
		return
	}
	grants, err := s.store.grants.get()
	if granted, _ := findToken(grants, hashOf(r.PostForm.Get("token"))); granted != nil && granted.OAuthClientID == clientID {
		_, err = s.store.Revoke(granted.ID)
	}
	if err != nil {
		writeError(w, storeFailure())
	}
}

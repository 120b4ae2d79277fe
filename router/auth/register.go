package auth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// clientMetadata is the part of RFC 7591's document that matters here.
type clientMetadata struct {
	ClientID     string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

type registered struct {
	clientMetadata
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int     `json:"client_secret_expires_at,omitempty"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
}

func serveRegistration(w http.ResponseWriter, r *http.Request) {
	var asked clientMetadata
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		writeError(w, refusal("invalid_client_metadata", fmt.Sprintf("send a JSON object of client metadata, of at most %d bytes", maxBody)))
		return
	}
	reply, refused := register(asked)
	if refused != nil {
		writeError(w, refused)
		return
	}
	writeJSON(w, http.StatusCreated, reply)
}

func register(asked clientMetadata) (registered, *oauthError) {
	client := newRegistration(asked.Name, asked.RedirectURIs)
	if count := len(asked.RedirectURIs); count == 0 || count > maxRedirects || count != len(client.redirects) {
		return registered{}, refusal("invalid_redirect_uri", fmt.Sprintf(
			"give 1 to %d redirect_uris of at most %d bytes, each https, http on loopback or an application's own scheme, with no fragment",
			maxRedirects, maxRedirectSize))
	}
	reply := registered{clientMetadata: asked, IssuedAt: time.Now().Unix(), GrantTypes: grantTypes(), ResponseTypes: []string{"code"}}
	reply.AuthMethod = cmp.Or(asked.AuthMethod, authSecretBasic) // the default of RFC 7591
	if !slices.Contains(authMethods(), reply.AuthMethod) {
		return registered{}, refusal("invalid_client_metadata", "token_endpoint_auth_method must be none, client_secret_post or client_secret_basic")
	}
	if reply.AuthMethod != authNone {
		reply.Secret, reply.SecretExpiresAt = newSecret(), new(0) // never
		client.secret = digestOf(reply.Secret)
	}
	reply.ClientID, reply.Name = client.id(), client.name
	return reply, nil
}

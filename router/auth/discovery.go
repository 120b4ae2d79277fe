package auth

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// There is one scope, since the owner and not the client decides on read-only
// access. ChatGPT asks for a refresh token only if offline_access is listed.
const (
	mainScope    = "codehands"
	offlineScope = "offline_access"
)

// The ways in which a client proves itself at the token endpoint.
const (
	authNone        = "none"
	authSecretPost  = "client_secret_post"
	authSecretBasic = "client_secret_basic"
)

func authMethods() []string { return []string{authNone, authSecretPost, authSecretBasic} }
func grantTypes() []string  { return []string{"authorization_code", "refresh_token"} }

// resourceMetadata is defined by RFC 9728.
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	ResourceName         string   `json:"resource_name"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported"`
	BearerMethods        []string `json:"bearer_methods_supported"`
}

// serverMetadata is defined by RFC 8414.
type serverMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	ResponseTypes         []string `json:"response_types_supported"`
	ResponseModes         []string `json:"response_modes_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	TokenAuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	SendsIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
	ReadsClientDocuments  bool     `json:"client_id_metadata_document_supported"`
}

func (s *Server) serveResourceMetadata(w http.ResponseWriter, r *http.Request) {
	issuer := s.issuer(r)
	writeJSON(w, http.StatusOK, resourceMetadata{
		Resource:             issuer + mcpPath,
		ResourceName:         "CodeHands",
		AuthorizationServers: []string{issuer},
		Scopes:               []string{mainScope},
		BearerMethods:        []string{"header"},
	})
}

func (s *Server) serveServerMetadata(w http.ResponseWriter, r *http.Request) {
	issuer := s.issuer(r)
	writeJSON(w, http.StatusOK, serverMetadata{
		Issuer:                issuer,
		AuthorizationEndpoint: issuer + authorizePath,
		TokenEndpoint:         issuer + tokenPath,
		RegistrationEndpoint:  issuer + registerPath,
		RevocationEndpoint:    issuer + revokePath,
		Scopes:                []string{mainScope, offlineScope},
		ResponseTypes:         []string{"code"},
		ResponseModes:         []string{"query"},
		GrantTypes:            grantTypes(),
		TokenAuthMethods:      authMethods(),
		RevocationAuthMethods: authMethods(),
		ChallengeMethods:      []string{"S256"},
		SendsIssuer:           true,
		ReadsClientDocuments:  true,
	})
}

// checkResource refuses a token that is meant for another server (RFC 8707).
// A query is ignored, since owners add one to make a connector reload its tools.
func checkResource(params url.Values, issuer string) *oauthError {
	for _, resource := range params["resource"] {
		address, _, _ := strings.Cut(resource, "?")
		origin := strings.TrimSuffix(strings.TrimSuffix(address, "/"), mcpPath)
		if resource != "" && !strings.EqualFold(origin, issuer) {
			return refusal("invalid_target", "resource must be "+issuer+mcpPath)
		}
	}
	return nil
}

// grantedScope leaves out the scopes that mean nothing here.
func grantedScope(requested string) string {
	if slices.Contains(strings.Fields(requested), offlineScope) {
		return mainScope + " " + offlineScope
	}
	return mainScope
}

// checkUnrepeated refuses a parameter that two readers could take differently.
func checkUnrepeated(params url.Values) *oauthError {
	for name, values := range params {
		if len(values) > 1 && name != "resource" {
			return refusal("invalid_request", "a parameter is given twice")
		}
	}
	return nil
}

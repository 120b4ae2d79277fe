package auth

import (
	"encoding/json"
	"net/http"
)

// oauthError is a refusal in the form of RFC 6749. Its description never quotes the request.
type oauthError struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func refusal(code, description string) *oauthError {
	return &oauthError{http.StatusBadRequest, code, description}
}

// storeFailure leaves out the cause, which names paths, since strangers read it.
func storeFailure() *oauthError {
	return &oauthError{http.StatusInternalServerError, "server_error", "CodeHands cannot read or save its credentials; run `codehands doctor` on the computer"}
}

func writeError(w http.ResponseWriter, refused *oauthError) { writeJSON(w, refused.status, refused) }

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}

// Package auth decides who is calling. It holds the owner's bearer token and
// passphrase, an OAuth 2.1 authorization server for that one owner, and the
// pages on which they give consent and approvals.
//
// [Store] is the credentials on disk; [Server] is their HTTP side.
package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"codehands/router/state"
)

// Every credential that CodeHands issues is TokenPrefix followed by TokenLength
// characters of A-Z and 2-7, so that it can be recognised and masked.
const (
	TokenPrefix = "codehands_"
	TokenLength = 40
)

// Store is the credentials in a state folder. Several processes may use it at once.
type Store struct {
	bearer     document[string]
	passphrase document[passphraseHash]
	grants     document[[]grant]
}

// NewStore reads and creates nothing.
func NewStore(dir state.Dir) *Store {
	store := &Store{}
	store.bearer.path = dir.Path("auth", "token.json")
	store.passphrase.path = dir.Path("auth", "passphrase.json")
	store.grants.path = dir.Path("auth", "clients.json")
	return store
}

// Token returns the bearer token, making one if there is none.
func (s *Store) Token() (string, error) {
	token, err := s.bearer.get()
	if token != "" || err != nil {
		return token, err
	}
	err = s.bearer.update(func(stored *string) error {
		*stored = cmp.Or(*stored, newSecret())
		token = *stored
		return nil
	})
	return token, err
}

// RotateToken replaces the bearer token. The old one stops working at once.
func (s *Store) RotateToken() (string, error) {
	token := newSecret()
	return token, s.bearer.replace(token)
}

func newSecret() string { return TokenPrefix + (rand.Text() + rand.Text())[:TokenLength] }

// hashOf is how random secrets are stored and compared. Comparing hashes tells
// a stopwatch nothing about the secret.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

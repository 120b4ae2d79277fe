package auth

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"codehands/router/approval"
)

// The bounds of a passphrase, in characters.
const (
	MinPassphrase = 12
	MaxPassphrase = 256
)

// Strangers can make the router hash, so the hash is one that needs no memory:
// Argon2 or scrypt at a useful cost would double its size.
const pbkdf2Rounds = 600_000

var (
	errWrongPassphrase = errors.New("that is not the passphrase; to set a new one, run `codehands passphrase` on the computer")
	errNoPassphrase    = errors.New("no passphrase is set yet; run `codehands passphrase` on the computer")
)

type passphraseHash struct {
	Salt   string `json:"salt"`
	Rounds int    `json:"rounds"`
	Key    []byte `json:"pbkdf2Sha256"`
}

func (h passphraseHash) derive(passphrase string) ([]byte, error) {
	return pbkdf2.Key(sha256.New, asTyped(passphrase), []byte(h.Salt), h.Rounds, sha256.Size)
}

// asTyped evens out what keyboards differ in: composed accents and a trailing space.
func asTyped(passphrase string) string { return norm.NFKC.String(strings.TrimSpace(passphrase)) }

// NewPassphrase makes an 80-bit passphrase that is easy to type on a phone.
func NewPassphrase() string {
	letters := approval.RandomName(16)
	return strings.Join([]string{letters[:4], letters[4:8], letters[8:12], letters[12:16]}, "-")
}

// HasPassphrase reports whether the owner has a passphrase.
func (s *Store) HasPassphrase() (bool, error) {
	stored, err := s.passphrase.get()
	return len(stored.Key) > 0, err
}

// SetPassphrase replaces the owner's passphrase. Only its hash is kept.
func (s *Store) SetPassphrase(passphrase string) (err error) {
	if length := utf8.RuneCountInString(asTyped(passphrase)); length < MinPassphrase || length > MaxPassphrase {
		return fmt.Errorf("a passphrase needs %d to %d characters and this has %d; nothing was changed", MinPassphrase, MaxPassphrase, length)
	}
	hash := passphraseHash{Salt: rand.Text(), Rounds: pbkdf2Rounds}
	if hash.Key, err = hash.derive(passphrase); err != nil {
		return err
	}
	return s.passphrase.replace(hash)
}

func (s *Store) checkPassphrase(guess string) error {
	stored, err := s.passphrase.get()
	if err != nil {
		return err
	}
	if len(stored.Key) == 0 {
		return errNoPassphrase
	}
	key, err := stored.derive(guess)
	if err == nil && subtle.ConstantTimeCompare(key, stored.Key) != 1 {
		return errWrongPassphrase
	}
	return err
}

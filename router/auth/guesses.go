package auth

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"
)

// guessLimit bounds wrong passphrases from each source, and from all together,
// since an attacker may have many addresses.
type guessLimit struct{ each, all *throttle }

func newGuessLimit() guessLimit {
	return guessLimit{each: newThrottle(5, 5*time.Minute), all: newThrottle(20, time.Minute)}
}

func (g guessLimit) charge(source netip.Prefix) (wait time.Duration) {
	if wait = g.each.charge(source); wait > 0 {
		return wait
	}
	if wait = g.all.charge(netip.Prefix{}); wait > 0 {
		g.each.refund(source)
	}
	return wait
}

func (g guessLimit) refund(source netip.Prefix) {
	g.each.refund(source)
	g.all.refund(netip.Prefix{})
}

// setback is why a form is shown again.
type setback struct {
	status  int
	message string
}

// missingPassphrase tells a fresh form that there is nothing to type into it yet.
func (s *Server) missingPassphrase() string {
	if has, err := s.store.HasPassphrase(); !has && err == nil {
		return errNoPassphrase.Error()
	}
	return ""
}

// checkOwner returns nil if the posted form holds the owner's passphrase.
func (s *Server) checkOwner(w http.ResponseWriter, r *http.Request, limit guessLimit) *setback {
	guess, source := r.PostFormValue("passphrase"), sourceOf(r)
	if guess == "" {
		return &setback{http.StatusForbidden, "type your passphrase first"}
	}
	if wait := limit.charge(source); wait > 0 {
		return &setback{http.StatusTooManyRequests,
			fmt.Sprintf("too many wrong passphrases; try again in %d seconds, or answer in a terminal", setRetryAfter(w, wait))}
	}
	s.hashing.Lock()
	err := s.store.checkPassphrase(guess)
	s.hashing.Unlock()
	if errors.Is(err, errWrongPassphrase) {
		return &setback{http.StatusForbidden, err.Error()}
	}
	limit.refund(source)
	switch {
	case errors.Is(err, errNoPassphrase):
		return &setback{http.StatusForbidden, err.Error()}
	case err != nil:
		return &setback{http.StatusInternalServerError, storeFailure().Description}
	}
	return nil
}

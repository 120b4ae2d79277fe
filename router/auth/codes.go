package auth

import (
	"maps"
	"sync"
	"time"

	"codehands/router/approval"
)

const codeLifetime = 5 * time.Minute

// codes are the consents that a client has yet to exchange for tokens. Only the
// owner can add one.
type codes struct {
	mu     sync.Mutex
	byHash map[string]issuedCode
}

type issuedCode struct {
	authorization
	grantID  string
	readOnly bool
	expires  time.Time
	used     bool
}

func (c *codes) issue(asked authorization, readOnly bool) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHash == nil {
		c.byHash = map[string]issuedCode{}
	}
	maps.DeleteFunc(c.byHash, func(_ string, old issuedCode) bool { return time.Now().After(old.expires) })
	code := newSecret()
	c.byHash[hashOf(code)] = issuedCode{asked, approval.RandomName(8), readOnly, time.Now().Add(codeLifetime), false}
	return code
}

// spend marks a code as used, and returns it as it was before.
func (c *codes) spend(code string) (issuedCode, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, found := c.byHash[hashOf(code)]
	if !found || time.Now().After(before.expires) {
		return issuedCode{}, false
	}
	after := before
	after.used = true
	c.byHash[hashOf(code)] = after
	return before, true
}

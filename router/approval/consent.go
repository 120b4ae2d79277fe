package approval

import (
	"crypto/rand"
	"strings"
)

const codeLength = 8

// Ticket is what the browser that asks for consent holds.
type Ticket struct {
	Key  string // to collect the answer with
	Code string // for the owner to type into a terminal
}

// AskConsent posts a connector's request to sign in. Given the key of a ticket
// for the same request, it returns that ticket again.
func (b *Board) AskConsent(key string, request Request) Ticket {
	b.lock()
	defer b.mu.Unlock()
	asked := b.consent(key)
	if asked == nil || !asked.Requests[0].equal(request) {
		asked = b.post([]Request{request})
		asked.code = rand.Text()[:codeLength]
	}
	return Ticket{Key: asked.key, Code: asked.code[:codeLength/2] + "-" + asked.code[codeLength/2:]}
}

// ConsentAnswered reports whether TakeConsent has something to give.
func (b *Board) ConsentAnswered(key string) (answered, found bool) {
	b.lock()
	defer b.mu.Unlock()
	asked := b.consent(key)
	return asked != nil && asked.answer != "", asked != nil
}

// TakeConsent returns the owner's answer to exactly that request, once, or "" if there is none.
func (b *Board) TakeConsent(key string, request Request) Answer {
	b.lock()
	defer b.mu.Unlock()
	asked := b.consent(key)
	if asked == nil || asked.answer == "" || !asked.Requests[0].equal(request) {
		return ""
	}
	b.remove(asked)
	return asked.answer
}

// WithdrawConsent removes a request that was answered on its own page.
func (b *Board) WithdrawConsent(key string) {
	b.lock()
	defer b.mu.Unlock()
	b.remove(b.consent(key))
}

func (b *Board) consent(key string) *question {
	return b.find(func(q *question) bool { return q.key == key && q.IsConsent() })
}

// RandomName returns up to 26 characters of five bits each, for a person to type:
// lower case, and none that looks like another.
func RandomName(length int) string {
	return strings.NewReplacer("l", "8", "o", "9").Replace(strings.ToLower(rand.Text()[:length]))
}

// plainCode forgives case, the hyphen, and digits taken for the letters they resemble.
func plainCode(typed string) string {
	return strings.NewReplacer("-", "", "0", "O", "1", "I", "8", "B").Replace(strings.ToUpper(typed))
}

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

// AskConsent posts a connector's request to sign in.
func (b *Board) AskConsent(client string, details ...string) Ticket {
	b.lock()
	defer b.mu.Unlock()
	asked := b.post([]Request{{Kind: Consent, Subject: client, Details: details}})
	asked.code = rand.Text()[:codeLength]
	return asked.ticket()
}

// ConsentByKey returns the ticket with that key and the answer so far, if any.
func (b *Board) ConsentByKey(key string) (ticket Ticket, answer Answer, found bool) {
	b.lock()
	defer b.mu.Unlock()
	asked := b.consent(key)
	if asked == nil {
		return Ticket{}, "", false
	}
	return asked.ticket(), asked.answer, true
}

// TakeConsent withdraws the request and returns its answer, if any. Only one
// caller gets it.
func (b *Board) TakeConsent(key string) Answer {
	b.lock()
	defer b.mu.Unlock()
	asked := b.consent(key)
	if asked == nil {
		return ""
	}
	b.remove(asked)
	return asked.answer
}

func (b *Board) consent(key string) *question {
	return b.find(func(q *question) bool { return q.key == key && q.IsConsent() })
}

func (q *question) ticket() Ticket {
	return Ticket{Key: q.key, Code: q.code[:codeLength/2] + "-" + q.code[codeLength/2:]}
}

// plainCode forgives case, the hyphen, and digits taken for the letters they resemble.
func plainCode(typed string) string {
	return strings.NewReplacer("-", "", "0", "O", "1", "I", "8", "B").Replace(strings.ToUpper(typed))
}

package approval

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"codehands/policy/fault"
)

const (
	// Lifetime is how long a question waits, and then how long its answer holds.
	Lifetime = 15 * time.Minute
	// PagePath is followed by an approval's key in its URL.
	PagePath = "/approve/"

	maxWaiting      = 64 // each for calls and for consent, so that strangers displace no call
	maxQuestionSize = 64 << 10
	idLength        = 6
)

// Rules saves what the owner allows for good.
type Rules interface {
	AllowHost(workspace, host string) error
	AllowUnsandboxed(workspace, rule string) error
}

// Board keeps open questions and unused answers, in memory only.
type Board struct {
	rules  Rules
	origin func() string

	mu           sync.Mutex
	questions    []*question // oldest first
	granted      map[fingerprint][]time.Time
	blanketUntil time.Time
	changed      chan struct{}
}

type question struct {
	Approval
	key    string // unguessable, since the page is public
	code   string // consent only: shown in the requesting browser and nowhere else
	answer Answer // consent, until that browser collects it; or a denial, until it expires or is taken back
}

// NewBoard returns an empty board. origin gives the address at which the
// owner's browser reaches the router: the public one, if there is one.
func NewBoard(rules Rules, origin func() string) *Board {
	return &Board{
		rules:   rules,
		origin:  origin,
		granted: map[fingerprint][]time.Time{},
		changed: make(chan struct{}),
	}
}

// Require returns nil if the owner has approved all the requests, and uses those
// approvals up. Otherwise it uses none, asks the owner, and returns
// [fault.ApprovalRequired] or [Denied]. It never waits. The approval of a host
// lasts until it expires, since one command opens many connections.
func (b *Board) Require(requests ...Request) error { return b.decide(requests, true) }

// Check is like Require but uses nothing up. It lets a batch ask for all its
// steps at once, before each of them calls Require.
func (b *Board) Check(requests ...Request) error { return b.decide(requests, false) }

func (b *Board) decide(requests []Request, spend bool) error {
	if len(requests) == 0 {
		return nil
	}
	b.lock()
	defer b.mu.Unlock()
	var missing []Request
	uses := map[fingerprint]int{}
	for _, request := range requests {
		mark := request.fingerprint()
		if denied := b.find(func(q *question) bool { return q.answer == No && slices.ContainsFunc(q.Requests, request.equal) }); denied != nil {
			return deniedError(b.describe(denied), request)
		}
		if uses[mark] >= len(b.granted[mark]) {
			missing = append(missing, request)
		} else if request.Kind != Host {
			uses[mark]++
		}
	}
	if len(missing) > 0 && !time.Now().Before(b.blanketUntil) {
		return b.ask(missing)
	}
	if spend {
		for mark, count := range uses {
			b.granted[mark] = b.granted[mark][count:]
		}
	}
	return nil
}

func (b *Board) ask(requests []Request) error {
	if size := sizeOf(requests); size > maxQuestionSize {
		return fault.New(fault.TooLarge, "this needs the owner's approval, but %d bytes are too many to review (at most %d); make it shorter", size, maxQuestionSize)
	}
	asked := b.find(func(q *question) bool { return slices.EqualFunc(q.Requests, requests, Request.equal) })
	if asked == nil {
		asked = b.post(requests)
	}
	return requiredError(b.describe(asked))
}

func sizeOf(requests []Request) (size int) {
	for _, request := range requests {
		for _, field := range request.fields() {
			size += len(field)
		}
	}
	return size
}

// post adds a question, displacing the oldest of its sort when there are too many.
func (b *Board) post(requests []Request) *question {
	posted := &question{key: rand.Text(), ID: RandomName(idLength), Requests: requests, Expires: time.Now().Add(Lifetime)}
	rivals := slices.DeleteFunc(slices.Clone(b.questions), func(q *question) bool { return q.IsConsent() != posted.IsConsent() })
	if len(rivals) >= maxWaiting {
		b.remove(rivals[0])
	}
	b.questions = append(b.questions, posted)
	close(b.changed)
	b.changed = make(chan struct{})
	return posted
}

// Waiting lists the open questions, oldest first.
func (b *Board) Waiting() []Approval {
	waiting, _ := b.watch()
	return waiting
}

// watch also returns a channel that closes when another question is asked.
func (b *Board) watch() ([]Approval, <-chan struct{}) {
	b.lock()
	defer b.mu.Unlock()
	waiting := []Approval{}
	for _, q := range b.questions {
		if q.answer == "" {
			waiting = append(waiting, b.describe(q))
		}
	}
	return waiting, b.changed
}

// Follow passes each open question to receive once, now or when it is asked, until ctx ends.
func (b *Board) Follow(ctx context.Context, receive func(Approval)) {
	for seen := []Approval(nil); ; {
		waiting, changed := b.watch()
		for _, asked := range waiting {
			if !slices.ContainsFunc(seen, func(old Approval) bool { return old.ID == asked.ID }) {
				receive(asked)
			}
		}
		seen = waiting
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// ByKey finds the open or denied question whose URL ends in key.
func (b *Board) ByKey(key string) (Approval, bool) {
	b.lock()
	defer b.mu.Unlock()
	found := b.find(func(q *question) bool { return q.key == key && !q.IsConsent() })
	if found == nil {
		return Approval{}, false
	}
	return b.describe(found), true
}

func (b *Board) describe(q *question) Approval {
	described := q.Approval
	if !q.IsConsent() {
		described.URL = b.origin() + PagePath + q.key
	}
	return described
}

// lock takes the board and drops whatever has expired.
func (b *Board) lock() {
	b.mu.Lock()
	expired := time.Now().After
	b.questions = slices.DeleteFunc(b.questions, func(q *question) bool { return expired(q.Expires) })
	for mark, expiries := range b.granted {
		if b.granted[mark] = slices.DeleteFunc(expiries, expired); len(b.granted[mark]) == 0 {
			delete(b.granted, mark)
		}
	}
}

func (b *Board) find(match func(*question) bool) *question {
	if i := slices.IndexFunc(b.questions, match); i >= 0 {
		return b.questions[i]
	}
	return nil
}

func (b *Board) remove(gone *question) {
	b.questions = slices.DeleteFunc(b.questions, func(q *question) bool { return q == gone })
}

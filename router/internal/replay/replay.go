// Package replay makes retries safe. When the reply to a changing call never
// reached its caller, the caller's repeat gets that reply, and the change is made once.
package replay

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"slices"
	"sync"
	"time"
)

const (
	// Window is how long after a call has ended its lost reply is kept.
	Window = 2 * time.Minute
	// MaxLost is the number of lost replies kept; the oldest go first.
	MaxLost = 64
)

// Call identifies a request. Arguments that differ only in spacing or key order are the same.
type Call struct {
	Scope     Scope
	Tool      string
	Arguments []byte
}

// Scope is who calls, and where a call that names no workspace would land.
type Scope struct {
	Caller, Workspace string
}

// Outcome is what running a call gave.
type Outcome[Reply any] struct {
	Reply Reply
	// Superseded reports that a later step has made the reply void. It is nil
	// for a reply that is not worth keeping, such as a refusal.
	Superseded func() bool
}

// Table holds the calls that are running and the replies that were lost.
type Table[Reply any] struct {
	mu      sync.Mutex
	entries []*entry[Reply]
}

type entry[Reply any] struct {
	scope  Scope
	tool   string
	digest func() [sha256.Size]byte // computed only when a reply is lost
	waiter context.Context          // of the latest request for this reply
	done   chan struct{}

	// Set before done is closed.
	outcome Outcome[Reply]
	ended   time.Time
}

// Do returns run's reply, or that of an earlier such call whose caller left without it.
// ctx must end when the caller leaves; run is not told, since half a change helps nobody.
func (t *Table[Reply]) Do(ctx context.Context, call Call, run func(context.Context) Outcome[Reply]) (reply Reply, replayed bool) {
	mine := &entry[Reply]{
		scope: call.Scope, tool: call.Tool, waiter: ctx, done: make(chan struct{}),
		digest: sync.OnceValue(func() [sha256.Size]byte { return digest(call.Arguments) }),
	}
	if earlier := t.adopt(mine); earlier != nil {
		<-earlier.done
		t.settle(ctx, earlier)
		return earlier.outcome.Reply, true
	}
	t.run(context.WithoutCancel(ctx), mine, run)
	if t.settle(ctx, mine) {
		mine.digest() // lets go of the arguments, which may be large
	}
	return mine.outcome.Reply, false
}

func (t *Table[Reply]) run(ctx context.Context, e *entry[Reply], run func(context.Context) Outcome[Reply]) {
	var outcome Outcome[Reply]
	defer func() { // even after a panic, nobody is left waiting
		t.mu.Lock()
		defer t.mu.Unlock()
		e.outcome, e.ended = outcome, time.Now()
		close(e.done)
	}()
	outcome = run(ctx)
}

// adopt takes over an abandoned entry for the same call, or else enters mine.
func (t *Table[Reply]) adopt(mine *entry[Reply]) *entry[Reply] {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.prune()
	for _, earlier := range t.entries {
		if earlier.scope == mine.scope && earlier.tool == mine.tool && earlier.waiter.Err() != nil && earlier.digest() == mine.digest() {
			earlier.waiter = mine.waiter
			return earlier
		}
	}
	t.entries = append(t.entries, mine)
	return nil
}

// settle forgets an entry if its reply is about to be delivered, and reports whether it was lost instead.
func (t *Table[Reply]) settle(ctx context.Context, e *entry[Reply]) (lost bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ctx.Err() != nil {
		return true
	}
	t.remove(e)
	return false
}

func (t *Table[Reply]) remove(e *entry[Reply]) {
	t.entries = slices.DeleteFunc(t.entries, func(other *entry[Reply]) bool { return other == e })
}

func (t *Table[Reply]) prune() {
	kept := 0
	for i, e := range slices.Backward(t.entries) {
		if e.ended.IsZero() {
			continue
		}
		if kept == MaxLost || time.Since(e.ended) > Window || e.outcome.Superseded == nil || e.outcome.Superseded() {
			t.entries = slices.Delete(t.entries, i, i+1)
		} else {
			kept++
		}
	}
}

func digest(arguments []byte) [sha256.Size]byte {
	canonical := jsontext.Value(slices.Clone(arguments))
	if canonical.Canonicalize() != nil {
		return sha256.Sum256(arguments)
	}
	return sha256.Sum256(canonical)
}

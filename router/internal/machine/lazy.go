package machine

import (
	"context"
	"sync"

	"codehands/policy/fault"
)

// Lazy is a value that is worked out on first use, once for all callers. The
// work outlives a caller that gives up, and a failure is tried again.
type Lazy[T any] struct {
	life     context.Context
	find     func(context.Context) (T, error)
	outdated func(T) bool

	mu      sync.Mutex
	current *outcome[T]
}

type outcome[T any] struct {
	ready chan struct{}
	value T
	err   error
}

// NewLazy returns a value that find works out, anew whenever outdated, which
// may be nil, says so.
func NewLazy[T any](life context.Context, find func(context.Context) (T, error), outdated func(T) bool) *Lazy[T] {
	return &Lazy[T]{life: life, find: find, outdated: outdated}
}

// Get waits for the value.
func (l *Lazy[T]) Get(ctx context.Context) (T, error) {
	current := l.begin()
	select {
	case <-current.ready:
		return current.value, current.err
	case <-ctx.Done():
		var none T
		return none, fault.New(fault.Timeout, "the machine is still being prepared; call again shortly")
	}
}

// Known returns the value if that takes no waiting.
func (l *Lazy[T]) Known() (value T, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.current.settled() || l.current.err != nil {
		return value, false
	}
	return l.current.value, true
}

func (l *Lazy[T]) begin() *outcome[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.current; last == nil || last.settled() && (last.err != nil || l.outdated != nil && l.outdated(last.value)) {
		next := &outcome[T]{ready: make(chan struct{})}
		l.current = next
		go func() {
			defer close(next.ready)
			next.value, next.err = Again(func() (T, error) { return l.find(l.life) })
		}()
	}
	return l.current
}

func (o *outcome[T]) settled() bool {
	if o == nil {
		return false
	}
	select {
	case <-o.ready:
		return true
	default:
		return false
	}
}

// Again repeats work that an executor's death cut short. It is only for work
// that changes nothing.
func Again[T any](work func() (T, error)) (T, error) {
	value, err := work()
	if fault.Is(err, fault.ExecutorRestarted) {
		return work()
	}
	return value, err
}

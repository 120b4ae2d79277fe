package gate

import (
	"context"
	"slices"
	"sync"

	"codehands/policy"
	"codehands/policy/fault"
)

// pathLocks puts calls on the same files in order, first come first served. A
// lock on a folder covers all that it holds. Reads take one too, because a file
// is empty for a moment while it is rewritten.
type pathLocks struct {
	mu     sync.Mutex
	claims []*claim
}

type claim struct {
	paths    []policy.Path
	changes  bool
	released chan struct{}
}

func (c *claim) conflicts(other *claim) bool {
	return (c.changes || other.changes) && slices.ContainsFunc(c.paths, func(mine policy.Path) bool {
		return slices.ContainsFunc(other.paths, mine.Overlaps)
	})
}

func (l *pathLocks) acquire(ctx context.Context, changes bool, paths ...policy.Path) (release func(), err error) {
	mine := &claim{paths: paths, changes: changes, released: make(chan struct{})}
	var ahead []*claim
	l.mu.Lock()
	for _, other := range l.claims {
		if mine.conflicts(other) {
			ahead = append(ahead, other)
		}
	}
	l.claims = append(l.claims, mine)
	l.mu.Unlock()
	release = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.claims = slices.DeleteFunc(l.claims, func(c *claim) bool { return c == mine })
		close(mine.released)
	}
	for _, other := range ahead {
		select {
		case <-other.released:
		case <-ctx.Done():
			release()
			return nil, fault.New(fault.Timeout, "another call is still changing %s; call again when it is done", paths[0])
		}
	}
	return release, nil
}

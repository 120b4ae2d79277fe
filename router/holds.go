package router

import (
	"sync/atomic"
	"time"
)

// holds counts the present users of something.
type holds struct {
	now   atomic.Int64
	total atomic.Int64
}

func (h *holds) hold() (release func()) {
	h.total.Add(1)
	h.now.Add(1)
	return func() { h.now.Add(-1) }
}

func (h *holds) count() int { return int(h.now.Load()) }

// drain returns when there are no users, or when its patience has run out.
func (h *holds) drain(patience time.Duration) {
	for deadline := time.Now().Add(patience); h.count() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

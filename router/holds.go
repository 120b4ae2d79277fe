package router

import "sync/atomic"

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

package gate

import (
	"context"

	"codehands/policy"
)

type gateHistory struct{}

type callHistory struct{}

func (g *Gate) openHistory() error { return nil }

func (g *Gate) closeHistory() {}

func (c *Call) step() int { return 0 }

func (w *Workspace) warmHistory() {}

// checkpoint saves what is at paths before they change. done is called after, whatever happened.
func (w *Workspace) checkpoint(context.Context, ...policy.Path) (done func(), err error) {
	return func() {}, nil
}

package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// carryOnFor bounds work that outlasts its call.
const carryOnFor = time.Hour

// untilDone is the context of a change that goes on when its caller leaves or
// runs out of time. The executor cannot be told to stop, so the change's lock
// and its step must last as long as it does.
func untilDone(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), carryOnFor)
}

// FinishLate logs how a change ended after its call had been answered, and tells the caller with its next result.
func (c *Call) FinishLate(outcome Outcome, failure error) {
	receipt := c.Finish(outcome)
	news := fmt.Sprintf("The %s call that ran out of time has now finished, as step %d.", c.tool, receipt.Step)
	if failure != nil {
		news = fmt.Sprintf("The %s call that ran out of time has now failed: %v.", c.tool, failure)
	}
	c.mu.Lock()
	sites := slices.Collect(maps.Keys(c.sites))
	c.mu.Unlock()
	for _, site := range sites[:min(1, len(sites))] {
		for _, text := range append(receipt.Notices, news) { // Finish took the caller's notices, and nobody is there to read them
			c.gate.callers.announce(site, text)
		}
	}
}

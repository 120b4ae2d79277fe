package gate

import (
	"slices"
	"sync"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/audit"
	"codehands/router/config"
)

// Call is one tool call, a batch with all it holds included. It is safe for
// concurrent use.
type Call struct {
	gate     *Gate
	world    *world
	caller   Caller
	callerID string
	tool     string
	began    time.Time

	callHistory

	mu      sync.Mutex
	actions []audit.Action
	// sites are those it has worked in, each with the count of changes that it knows of.
	sites map[*site]uint64
}

// Begin starts a call under the config of this moment. It must be finished.
func (g *Gate) Begin(caller Caller, tool string) *Call {
	return &Call{gate: g, world: g.current(), caller: caller, callerID: caller.ID(), tool: tool, began: time.Now(), sites: map[*site]uint64{}}
}

// Config returns the config that the call runs under.
func (c *Call) Config() *config.Config { return c.world.config }

// Caller returns who makes the call.
func (c *Call) Caller() Caller { return c.caller }

// CheckApprovals asks the owner about all the requests at once, and uses none up.
func (c *Call) CheckApprovals(requests ...approval.Request) error {
	err := c.gate.options.Approvals.Check(requests...)
	for _, request := range requests {
		if request.Kind == approval.Input {
			request.Subject = "input" // typed text may be a password
		}
		if err != nil {
			c.record(audit.Action{Kind: "ask", Workspace: request.Workspace, Subject: request.Subject}, err)
		}
	}
	return err
}

// record adds to what the audit log will say of the call. A failure's code
// becomes the action's outcome.
func (c *Call) record(action audit.Action, err error) {
	if err != nil {
		action.Outcome = string(fault.From(err).Code)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.actions = append(c.actions, action)
}

// countChange is called before each file change or command.
func (w *Workspace) countChange() {
	w.call.mu.Lock()
	defer w.call.mu.Unlock()
	w.site.changes.Add(1)
	w.call.sites[w.site]++
}

// Superseded reports whether another call has begun to change a workspace that
// this one worked in, after which repeating this one is no mere retry.
func (c *Call) Superseded() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for site, known := range c.sites {
		if site.changes.Load() != known || siteRemoved(site) {
			return true
		}
	}
	return false
}

// Outcome is how a call ended.
type Outcome struct {
	Success bool
	Code    fault.Code
}

func outcomeOf(err error) Outcome {
	if err != nil {
		return Outcome{Code: fault.From(err).Code}
	}
	return Outcome{Success: true}
}

// Receipt is what the gate adds to a call's result.
type Receipt struct {
	Step    int
	Notices []string
}

// Finish writes the call's line in the audit log.
func (c *Call) Finish(outcome Outcome) Receipt {
	receipt := Receipt{Step: c.step(), Notices: c.gate.callers.news(c.callerID)}
	c.mu.Lock()
	actions := slices.Clone(c.actions)
	c.mu.Unlock()
	for i := range actions {
		actions[i].Subject = c.maskForLog(actions[i].Subject)
	}
	err := c.gate.options.Audit.Write(audit.Record{
		Time: c.began, Duration: time.Since(c.began), Transport: c.caller.Transport, Client: c.caller.Client, Caller: c.callerID,
		Tool: c.tool, Success: outcome.Success, Code: string(outcome.Code), Step: receipt.Step, Actions: actions,
	})
	if err != nil {
		receipt.Notices = append(receipt.Notices, "This call could not be written to the audit log ("+err.Error()+"); tell the owner.")
	}
	return receipt
}

package toolkit

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/internal/gate"
)

const (
	// Deadline ends every call before connectors give up on it, at 60 s.
	Deadline = 50 * time.Second
	// wrapUp is kept back from any wait, to collect and send the result.
	wrapUp = 2 * time.Second

	formKey = "form"
)

// Call is a handler's view of the call: the gate's handle, and its own part
// of the response.
type Call struct {
	*gate.Call
	*exchange
	workspace string // as the caller named it, if it did
	effect    Effect
	share     *share
	refusal   error // the approval that the call lacks
}

// exchange is what all the items of a call have in common.
type exchange struct {
	set      *Set
	audience Audience
	deadline time.Time
	answers  mcp.InputResponseMap
	mask     func(string) string
	// answered is closed once the call is logged, after which finishLate logs a change that outlasted it.
	answered   chan struct{}
	finishLate func(gate.Outcome, error)

	mu       sync.Mutex
	attached []mcp.Content
	form     *mcp.ElicitParams
}

func newCall(ctx context.Context, gated *gate.Call, set *Set, audience Audience, answers mcp.InputResponseMap) Call {
	shared := &exchange{set: set, audience: audience, answers: answers, mask: gated.Mask, answered: make(chan struct{}), finishLate: gated.FinishLate}
	shared.deadline, _ = ctx.Deadline()
	return Call{Call: gated, exchange: shared, share: newShare(Window)}
}

// Workspace returns the workspace that the caller named, else the one that
// holds pathHint if that is absolute, else the caller's active one.
func (c *Call) Workspace(ctx context.Context, pathHint string) (*gate.Workspace, error) {
	workspace, err := c.Call.Workspace(ctx, c.workspace, pathHint)
	if err != nil {
		return nil, err
	}
	workspace.LearnSecrets()
	if c.effect != Reads && workspace.ReadOnly() {
		err = fault.New(fault.ReadOnly, "the workspace %s is read-only; only the owner can change that, with readOnly in the config", workspace.Root())
		workspace.Record("enter", pathHint, err)
		return nil, err
	}
	return workspace, nil
}

// NamedWorkspace is the workspace that the caller named, if it did.
func (c *Call) NamedWorkspace() string { return c.workspace }

// Claim returns how many of the wanted characters this item may put in the
// response. Call it once, as soon as the size is known: items that read
// together wait here for each other.
func (c *Call) Claim(want int) int { return c.share.claim(want) }

// Patience is how long a handler may wait when asked for ms milliseconds.
func (c *Call) Patience(ms int) time.Duration {
	asked := time.Duration(min(int64(ms), Deadline.Milliseconds())) * time.Millisecond
	return max(0, min(asked, time.Until(c.deadline)-wrapUp))
}

// Attach adds content, such as an image, after the JSON text.
func (c *Call) Attach(content ...mcp.Content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attached = append(c.attached, content...)
}

// Ask returns the user's answer to a form. With no answer yet it returns nil:
// the form then replaces the response, and the call is repeated with the answer.
func (c *Call) Ask(form *mcp.ElicitParams) *mcp.ElicitResult {
	answer, answered := c.answers[formKey].(*mcp.ElicitResult)
	if !answered {
		c.form = form
	}
	return answer
}

// inside narrows the call to a workspace, if one is named.
func (c Call) inside(workspace string) Call {
	c.workspace = cmp.Or(workspace, c.workspace)
	return c
}

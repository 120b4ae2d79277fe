package router

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/audit"
	"codehands/router/config"
	"codehands/router/internal/gate"
	"codehands/router/internal/replay"
	"codehands/router/internal/toolkit"
)

// maxName bounds the names of clients and tools, which are logged.
const maxName = 200

// client is who is on the other end of a request.
type client struct {
	gate.Caller
	forms bool // it can be asked to show a form
}

// with adds what one request's _meta says.
func (c client) with(m meta) client {
	if m.Client != nil {
		c.Client = cmp.Or(c.Client, clip(m.Client.Name))
	}
	c.Conversation = m.conversation() // the gate keeps only its hash
	c.forms = c.forms || m.Capabilities.showsForms()
	return c
}

func clip(name string) string {
	if len(name) <= maxName {
		return name
	}
	return strings.Clone(strings.ToValidUTF8(name[:maxName], ""))
}

func (c client) audience(settings *config.Config) toolkit.Audience {
	return toolkit.Audience{Config: settings, ReadOnly: c.ReadOnly, Elicitation: c.forms}
}

// call runs one tool call, from either transport. ctx ends when the client stops waiting.
func (c *Core) call(ctx context.Context, from client, params *mcp.CallToolParamsRaw) (result *mcp.CallToolResult, err error) {
	defer c.calls.hold()()
	defer c.threads.Watch()()
	defer c.recoverInto(&err)
	gated := c.gate.Begin(from.Caller, clip(params.Name))
	if err := c.checkRate(from, clip(params.Name), gated.Config().RateLimit); err != nil {
		return nil, err
	}
	if c.changing[params.Name] {
		return c.callOnce(ctx, from, gated, params), nil
	}
	return c.tools.Call(ctx, gated, from.audience(gated.Config()), params), nil
}

// callOnce runs a changing call, unless it is the retry of one whose reply was lost.
func (c *Core) callOnce(ctx context.Context, from client, gated *gate.Call, params *mcp.CallToolParamsRaw) *mcp.CallToolResult {
	began := time.Now()
	call := replay.Call{Scope: replay.Scope{Caller: from.ID(), Workspace: gated.Active()}, Tool: params.Name, Arguments: params.Arguments}
	result, replayed := c.lost.Do(ctx, call, func(ctx context.Context) replay.Outcome[*mcp.CallToolResult] {
		outcome := replay.Outcome[*mcp.CallToolResult]{Reply: c.tools.Call(ctx, gated, from.audience(gated.Config()), params)}
		if !outcome.Reply.IsError {
			outcome.Superseded = gated.Superseded
		}
		return outcome
	})
	if !replayed {
		return result
	}
	// Finishing the gate's call would use up notices that this reply does not carry.
	_ = c.audit.Write(audit.Record{
		Time: began, Duration: time.Since(began), Transport: from.Transport, Client: from.Client, Caller: from.ID(),
		Tool: params.Name, Success: !result.IsError, Actions: []audit.Action{{Kind: "replay", Subject: "the reply that was lost"}},
	})
	return markReplayed(result)
}

// markReplayed returns a copy of a result whose object has "replayed":true.
func markReplayed(result *mcp.CallToolResult) *mcp.CallToolResult {
	first, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return result
	}
	object := `{"replayed":true,` + strings.TrimPrefix(first.Text, "{")
	marked := *result
	marked.Content = slices.Concat([]mcp.Content{&mcp.TextContent{Text: object}}, result.Content[1:])
	if marked.StructuredContent != nil {
		marked.StructuredContent = jsontext.Value(object)
	}
	return &marked
}

// recoverInto, when deferred, makes a panic fail one request and not the core.
func (c *Core) recoverInto(err *error) {
	if cause := recover(); cause != nil {
		fmt.Fprintf(c.options.Log, "panic: %v\n%s", cause, debug.Stack())
		*err = errors.New("CodeHands hit a fault of its own, and the call may have partly run; check before repeating it, and tell the owner")
	}
}

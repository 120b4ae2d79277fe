// Package toolkit turns a typed function into an MCP tool that follows the
// conventions in docs/conventions.md. Start at [One] and [Each]; the router
// uses [Set].
//
// An input is a struct. A field is required unless its json tag has omitzero
// or it has a default. The other tags are:
//
//	doc:"…"        its description in the schema
//	default:"50"   its value when absent or null
//	enum:"a,b"     the strings that it may hold
//	min:"1" max:"9"  bounds on an integer or on a list's length; min is 0 unless given
//
// An output is a struct too. The toolkit adds workspace to the input, and
// success, error, step and notices to the output. A string input that is
// required or has a default is repeated in the output field of its name, unless
// the handler filled that in. What a failed handler did fill in is kept.
package toolkit

import (
	"context"
	"reflect"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/approval"
	"codehands/router/config"
)

// Effect is what a tool does to the world. It decides the annotations, who may
// call the tool, and whether its items run together.
type Effect int

// The effects. The zero value is the most cautious.
const (
	Changes Effect = iota // may overwrite or remove
	Adds                  // changes something, but destroys nothing
	Reads
)

// Spec is what a tool is, apart from its types and its handler.
type Spec struct {
	Name        string
	Title       string
	Description string
	Effect      Effect
	Idempotent  bool                // a repeat changes nothing more; implied by Reads
	OpenWorld   bool                // may reach beyond the owner's machines
	NoWorkspace bool                // works in no workspace, so its schema offers none
	Unbatchable bool                // refused inside batch
	Listed      func(Audience) bool // nil lists it for everyone
}

// Audience is who is listing or calling tools.
type Audience struct {
	Config      *config.Config
	ReadOnly    bool // the credential may only read
	Elicitation bool // the client can show the user a form
}

// Handler carries out a tool's call, or one item of it.
type Handler[In, Out any] func(ctx context.Context, call *Call, in In) (Out, error)

// Approvable is an input that may need the owner's approval. The requests of
// a whole call, a batch included, are checked before any of it runs. An input
// that is faulty returns none and leaves the fault to its handler.
type Approvable interface {
	Approvals(ctx context.Context, call *Call) []approval.Request
}

// Verdict is an output that can report a failure as an ordinary result, such
// as a command's non-zero exit. That stops a sequence but is no error.
type Verdict interface {
	Succeeded() bool
}

// Tool is a tool, ready for a [Set]. Its types are examined on first use, so
// that start-up pays nothing for them.
type Tool struct {
	Spec
	contract   func() contract
	plain      func() *mcp.Tool
	structured func() *mcp.Tool
}

// contract is everything that follows from a tool's types.
type contract struct {
	input  *shape
	output func() *shape
	parse  func(call *Call, arguments []byte) (task, error)
}

func newTool(spec Spec, derive func() contract) *Tool {
	t := &Tool{Spec: spec, contract: sync.OnceValue(derive)}
	t.plain = sync.OnceValue(t.define)
	t.structured = sync.OnceValue(func() *mcp.Tool {
		definition := *t.plain()
		output := t.contract().output()
		output.addFields(reflect.TypeFor[ending](), nil)
		output.addFields(reflect.TypeFor[trailer](), nil)
		definition.OutputSchema = outputSchema(output)
		return &definition
	})
	return t
}

// Definition is the tool as tools/list shows it. Callers must not modify it.
func (t *Tool) Definition(withOutputSchema bool) *mcp.Tool {
	if withOutputSchema {
		return t.structured()
	}
	return t.plain()
}

func (t *Tool) define() *mcp.Tool {
	input := t.contract().input
	return &mcp.Tool{
		Name:        t.Name,
		Title:       t.Title,
		Description: t.Description,
		InputSchema: inputSchema(input),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    t.Effect == Reads,
			DestructiveHint: new(t.Effect == Changes),
			IdempotentHint:  t.Idempotent || t.Effect == Reads,
			OpenWorldHint:   new(t.OpenWorld),
		},
	}
}

// scope names the workspace of a call or of one item. Every tool accepts it,
// because a model that was told to pass it passes it everywhere.
type scope struct {
	Workspace string `json:"workspace,omitzero"`
}

// inputShape is the shape of T, which embeds scope.
func inputShape[T any](spec Spec) *shape {
	s := shapeOf(reflect.TypeFor[T]())
	workspace := &s.fields[s.find("workspace")]
	workspace.hidden = spec.NoWorkspace && !workspace.required
	return s
}

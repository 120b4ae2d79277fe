package toolkit

import (
	"context"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/loosejson"
)

// Set is the tools that a server offers.
type Set struct{ tools []*Tool }

// NewSet lists the tools in the order given.
func NewSet(tools ...*Tool) *Set { return &Set{tools: tools} }

// Tools returns every tool, whoever it is listed for.
func (s *Set) Tools() []*Tool { return slices.Clone(s.tools) }

// List returns the definitions of the tools that the audience may call.
func (s *Set) List(audience Audience) []*mcp.Tool {
	listed := make([]*mcp.Tool, 0, len(s.tools))
	for _, tool := range s.tools {
		if tool.admit(audience) == nil {
			listed = append(listed, tool.Definition(audience.Config.StructuredContent))
		}
	}
	return listed
}

// Call runs a tool and finishes the gate's call. Every failure is a result.
func (s *Set) Call(ctx context.Context, gated *gate.Call, audience Audience, params *mcp.CallToolParamsRaw) *mcp.CallToolResult {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	call := newCall(ctx, gated, s, audience, params.InputResponses)
	done := s.run(ctx, call, params)
	receipt := gated.Finish(outcomeOf(done.ending))
	close(call.answered)
	if call.form != nil {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{formKey: call.form}}
	}
	for i, notice := range receipt.Notices {
		receipt.Notices[i] = call.mask(notice)
	}
	if receipt.Step != 0 || len(receipt.Notices) > 0 {
		done.object = merge(done.object, mustEncode(trailer{Step: receipt.Step, Notices: receipt.Notices}))
	}
	if gated.HoldsSecret(done.object) { // handlers mask text before they cut it; what is left is in names
		done.object = loosejson.MapStrings(done.object, gated.MaskName)
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	response := &mcp.CallToolResult{
		Content: append([]mcp.Content{&mcp.TextContent{Text: string(done.object)}}, call.attached...),
		IsError: !done.carriedOut,
	}
	if audience.Config.StructuredContent {
		response.StructuredContent = jsontext.Value(done.object)
	}
	return response
}

func (s *Set) run(ctx context.Context, call Call, params *mcp.CallToolParamsRaw) result {
	tool, err := s.find(params.Name, call.audience)
	if err != nil {
		return failure(call, err)
	}
	work, err := tool.contract().parse(&call, params.Arguments)
	if err != nil {
		return failure(call, err)
	}
	if requests := work.approvals(ctx, call); len(requests) > 0 {
		call.refusal = call.CheckApprovals(requests...)
	}
	return work.run(ctx, call)
}

func (s *Set) find(name string, audience Audience) (*Tool, error) {
	for _, tool := range s.tools {
		if tool.Name == name {
			return tool, tool.admit(audience)
		}
	}
	var names []string
	for _, tool := range s.tools {
		if tool.admit(audience) == nil {
			names = append(names, tool.Name)
		}
	}
	return nil, fault.New(UnknownTool, "there is no tool %q; the tools are: %s", brief(name), strings.Join(names, ", "))
}

// admit is the one rule for both listing and calling, since clients keep stale lists.
func (t *Tool) admit(audience Audience) error {
	switch {
	case slices.Contains(audience.Config.DisabledTools, t.Name):
		return fault.New(ToolDisabled, "the owner turned %s off with disabledTools in the config; do without it, or ask them", t.Name)
	case t.Listed != nil && !t.Listed(audience):
		return fault.New(fault.Unsupported, "%s is not available with this client or config; do without it, or ask the owner to set it up", t.Name)
	case audience.ReadOnly && t.Effect != Reads:
		return fault.New(fault.ReadOnly, "this connection may only read, so it cannot use %s; the owner can connect it again with full access", t.Name)
	}
	return nil
}

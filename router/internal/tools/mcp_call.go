package tools

import (
	"cmp"
	"context"
	"encoding/json/jsontext"

	"codehands/policy/fault"
	"codehands/router/internal/toolkit"
)

type mcpCallInput struct {
	Server    string         `json:"server,omitzero"`
	Tool      string         `json:"tool,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	WaitMs    int            `json:"waitMs" default:"45000"`
	Handle    string         `json:"handle,omitzero" doc:"Instead of server and tool: resumes a slow or long result"`
	Offset    int            `json:"offset,omitzero"`
	Cancel    bool           `json:"cancel,omitzero"`
}

type mcpCallOutput struct {
	Server     string `json:"server"`
	Tool       string `json:"tool"`
	Status     string `json:"status" doc:"done, or running if waitMs passed first"`
	Text       string `json:"text,omitzero" doc:"The result's text. Images and sound follow as content of their own"`
	Handle     string `json:"handle,omitzero" doc:"Given while it runs, or when there is more text"`
	NextOffset int    `json:"nextOffset,omitzero"`
}

// Succeeded keeps a batch from going on past a call that is still running.
func (out mcpCallOutput) Succeeded() bool { return out.Status == "done" }

func mcpCall() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "mcp_call",
		Title:       "Call a mounted tool",
		Description: "Calls a tool found with mcp_search. A slow call carries on and returns a handle.",
		OpenWorld:   true,
		NoWorkspace: true,
		Listed:      withMountedServers,
	}, callMounted)
}

func callMounted(ctx context.Context, call *toolkit.Call, in mcpCallInput) (mcpCallOutput, error) {
	if in.Handle == "" && (in.Server == "" || in.Tool == "" || in.Cancel || in.Offset > 0) {
		return mcpCallOutput{}, fault.New(fault.InvalidArgument, "give server and tool from mcp_search to start a call, or its handle to wait for, page or cancel one")
	}
	mounted, err := call.CallMounted(in.Server, in.Tool, in.Arguments, in.Handle)
	if err != nil {
		return mcpCallOutput{}, err
	}
	if in.Cancel {
		mounted.Cancel()
	}
	out := mcpCallOutput{Server: mounted.Server, Tool: mounted.Tool, Status: "done"}
	result, finished, failure := mounted.Wait(ctx, call.Patience(in.WaitMs))
	if !finished {
		out.Status, out.Handle = "running", mounted.Keep()
		return out, nil
	}
	if out.Text, out.NextOffset, err = textPage(result.Text, in.Offset, call.Claim); out.NextOffset > 0 {
		out.Handle = mounted.Keep()
	}
	if in.Offset == 0 {
		call.Attach(result.Media...)
	}
	return out, cmp.Or(failure, err)
}

package router

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

//go:embed instructions.md
var instructions string

const (
	// askingTool is the one tool that talks back to the client, which takes the SDK.
	askingTool = "request_user_input"
	// formTimeout is how long a client of the older protocols has to answer a form.
	formTimeout = 10 * time.Minute
)

type clientKey struct{}

// withClient tells the SDK's handlers who is behind a request or a session.
func withClient(ctx context.Context, from func() client) context.Context {
	return context.WithValue(ctx, clientKey{}, from)
}

// clientOf is the client behind a request that came through the SDK.
func clientOf(ctx context.Context, request mcp.Request) client {
	from := ctx.Value(clientKey{}).(func() client)()
	var m meta
	if mcp.HasParams(request) {
		if encoded, err := json.Marshal(request.GetParams().GetMeta()); err == nil {
			_ = json.Unmarshal(encoded, &m)
		}
	}
	return from.with(m)
}

// newSDKServer returns the server of everything but plain tool calls.
func (c *Core) newSDKServer() *mcp.Server {
	server := mcp.NewServer(c.identity, &mcp.ServerOptions{
		Instructions: instructions,
		// The SDK answers prompts/list, with an empty list, so that must be declared.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	// Only a registered tool gets the SDK's elicitation. Its real definition comes from the tool set.
	server.AddTool(&mcp.Tool{Name: askingTool, InputSchema: &jsonschema.Schema{Type: "object"}}, c.callFromSDK)
	server.AddReceivingMiddleware(c.serveTools)
	return server
}

func (c *Core) callFromSDK(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	result, err := c.call(ctx, clientOf(ctx, request), request.Params)
	if err != nil {
		return nil, rpcError(err)
	}
	mine := *result // the SDK annotates it, and a retry may share it
	return &mine, nil
}

// serveTools answers for the tools, which differ by client and follow the config.
func (c *Core) serveTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		defer c.recoverInto(&err)
		switch request := request.(type) {
		case *mcp.ListToolsRequest:
			tools := c.tools.List(clientOf(ctx, request).audience(c.config.Current()))
			return &mcp.ListToolsResult{Tools: tools, CacheScope: "private"}, nil
		case *mcp.CallToolRequest:
			if request.Params.Name != askingTool {
				return c.callFromSDK(ctx, request)
			}
			return awaitForm(ctx, next, request)
		}
		return next(ctx, method, request)
	}
}

// awaitForm lets the SDK show a form to a client of the older protocols, for a limited time.
func awaitForm(ctx context.Context, next mcp.MethodHandler, request *mcp.CallToolRequest) (mcp.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, formTimeout)
	defer cancel()
	result, err := next(ctx, methodCall, request)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("the user did not answer the form within %.0f minutes; ask in the chat instead", formTimeout.Minutes())
	}
	return result, err
}

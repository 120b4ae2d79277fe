package harness

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Protocol is the MCP version that a Client speaks.
const Protocol = "2025-11-25"

// Client is a minimal MCP client, cheap enough to measure a server with and safe for concurrent use.
type Client struct {
	// Meta is sent as each call's _meta, for example {"openai/session": "chat-1"}.
	Meta Args

	t         T
	transport transport
	lastID    atomic.Int64
}

type transport interface {
	exchange(ctx context.Context, id int64, request []byte) (reply, error)
	close()
}

type request struct {
	JSONRPC string `json:"jsonrpc"`
	ID      int64  `json:"id"`
	Method  string `json:"method"`
	Params  any    `json:"params,omitzero"`
}

type reply struct {
	ID     int64          `json:"id"`
	Result jsontext.Value `json:"result"`
	Error  *RPCError      `json:"error"`
	size   int
}

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string { return fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message) }

func decodeReply(message []byte) (reply, error) {
	decoded := reply{size: len(message)}
	return decoded, json.Unmarshal(message, &decoded)
}

func (c *Client) send(ctx context.Context, method string, params any) (reply, error) {
	id := c.lastID.Add(1)
	encoded, err := json.Marshal(request{"2.0", id, method, params}, json.Deterministic(true))
	if err != nil {
		return reply{}, err
	}
	answer, err := c.transport.exchange(ctx, id, encoded)
	if err == nil && answer.Error != nil {
		return answer, answer.Error
	}
	return answer, err
}

// Request sends any JSON-RPC request and returns its raw result.
func (c *Client) Request(ctx context.Context, method string, params any) ([]byte, error) {
	answer, err := c.send(ctx, method, params)
	return answer.Result, err
}

// Try calls a tool. Its error is the transport's or the protocol's; a tool's own failure is in the Result.
func (c *Client) Try(ctx context.Context, tool string, args any) (Result, error) {
	answer, err := c.send(ctx, "tools/call", struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments,omitzero"`
		Meta      Args   `json:"_meta,omitzero"`
	}{tool, args, c.Meta})
	if err != nil {
		return Result{}, err
	}
	result := Result{Size: answer.size, t: c.t}
	if err := json.Unmarshal(answer.Result, &result); err != nil {
		return result, err
	}
	if len(result.Content) > 0 {
		result.Text = result.Content[0].Text
	}
	return result, nil
}

// Call calls a tool and requires an answer, which may be the tool's own failure.
func (c *Client) Call(tool string, args any) Result {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	result, err := c.Try(ctx, tool, args)
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// Must calls a tool and requires that neither the call nor any of its items failed.
func (c *Client) Must(tool string, args any) Result {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.Failed() {
		c.t.Fatalf("%s failed: %s", tool, result.Text)
	}
	return result
}

// Tools returns what tools/list gives this client.
func (c *Client) Tools() []*mcp.Tool {
	c.t.Helper()
	var list mcp.ListToolsResult
	raw, err := c.Request(context.Background(), "tools/list", nil)
	if err == nil {
		err = json.Unmarshal(raw, &list)
	}
	if err != nil {
		c.t.Fatalf("tools/list: %v", err)
	}
	return list.Tools
}

// Close ends the connection. Clean-up does so too.
func (c *Client) Close() { c.transport.close() }

// InitializeParams are what a Client introduces itself with.
func InitializeParams() Args {
	return Args{"protocolVersion": Protocol, "capabilities": Args{}, "clientInfo": Args{"name": "harness", "version": "1"}}
}

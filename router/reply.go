package router

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/control"
	"codehands/router/internal/loosejson"
)

// codeTooFast is in the range that JSON-RPC leaves to servers and MCP does not use.
const codeTooFast = -32000

type reply struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"` // before the outcome: the stdio adapter reads no further
	Result  *callResult    `json:"result,omitzero"`
	Error   *replyError    `json:"error,omitzero"`
}

type replyError struct {
	Code    int64  `json:"code"`
	Message string `json:"message"`
}

type callResult struct {
	Content    []any       `json:"content"`
	Structured any         `json:"structuredContent,omitzero"`
	IsError    bool        `json:"isError,omitzero"`
	Type       string      `json:"resultType,omitzero"`
	Meta       *resultMeta `json:"_meta,omitzero"`
}

type resultMeta struct {
	Server *mcp.Implementation `json:"io.modelcontextprotocol/serverInfo"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type imageBlock struct {
	Type     string `json:"type"`
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

var lineBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// sendResult encodes the answer to a plain call. send must not keep the line.
func sendResult(request *message, result *mcp.CallToolResult, server *mcp.Implementation, send func(line []byte)) {
	wire := callResult{Structured: result.StructuredContent, IsError: result.IsError, Content: make([]any, len(result.Content))}
	for i, block := range result.Content {
		switch block := block.(type) { // the SDK's own encoding would be checked and copied again
		case *mcp.TextContent:
			wire.Content[i] = textBlock{"text", block.Text}
		case *mcp.ImageContent:
			wire.Content[i] = imageBlock{"image", block.MIMEType, block.Data}
		default:
			wire.Content[i] = block
		}
	}
	if request.Params.Meta.Protocol == handshakeless {
		wire.Type, wire.Meta = "complete", &resultMeta{server}
	}
	line := lineBuffers.Get().(*bytes.Buffer)
	defer lineBuffers.Put(line)
	line.Reset()
	if err := json.MarshalWrite(line, &reply{Version: "2.0", ID: request.ID, Result: &wire}, loosejson.Options); err != nil {
		send(errorLine(request.ID, err))
		return
	}
	line.WriteByte('\n')
	send(line.Bytes())
}

// errorLine encodes a JSON-RPC error. With no id it answers a message that could not be read.
func errorLine(id jsontext.Value, err error) []byte {
	refusal := rpcError(err)
	line, _ := json.Marshal(reply{Version: "2.0", ID: id, Error: &replyError{refusal.Code, refusal.Message}}, loosejson.Options)
	return append(line, '\n')
}

func rpcError(err error) *jsonrpc.Error {
	if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return coded
	}
	if _, ok := errors.AsType[*tooFastError](err); ok {
		return &jsonrpc.Error{Code: codeTooFast, Message: err.Error()}
	}
	if errors.Is(err, control.ErrTooLong) {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
}

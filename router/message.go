package router

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/internal/loosejson"
)

const (
	// maxDepth is how deeply a message's objects and arrays may nest.
	maxDepth = 100
	// maxEnvelope bounds all of a message but a tool's arguments. The SDK decodes that into maps, at 70 times its size.
	maxEnvelope = 1 << 20

	// handshakeless is the first protocol version in which each request stands alone.
	handshakeless = "2026-07-28"

	methodCall       = "tools/call"
	methodInitialize = "initialize"
	methodCancelled  = "notifications/cancelled"
)

// message is the router's one reading of a JSON-RPC message: enough to route
// any, and the whole of an ordinary tool call.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name         string         `json:"name"`
		Arguments    jsontext.Value `json:"arguments"`
		Meta         meta           `json:"_meta"`
		Capabilities *capabilities  `json:"capabilities"` // of initialize
		Client       *clientInfo    `json:"clientInfo"`   // of initialize
		RequestID    jsontext.Value `json:"requestId"`    // of a cancellation
	} `json:"params"`
}

type meta struct {
	Protocol      string        `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities  *capabilities `json:"io.modelcontextprotocol/clientCapabilities"`
	Client        *clientInfo   `json:"io.modelcontextprotocol/clientInfo"`
	OpenAISession chatID        `json:"openai/session"`
	Thread        chatID        `json:"threadId"`
}

// chatID is empty if the client sent anything but a string.
type chatID string

func (id *chatID) UnmarshalJSON(value []byte) error {
	if jsontext.Value(value).Kind() != '"' {
		return nil
	}
	return json.Unmarshal(value, (*string)(id), loosejson.Options)
}

type clientInfo struct {
	Name string `json:"name"`
}

type capabilities struct {
	Elicitation *struct {
		Form *struct{} `json:"form"`
		URL  *struct{} `json:"url"`
	} `json:"elicitation"`
}

// showsForms reports form elicitation, which a client that names no mode has.
func (c *capabilities) showsForms() bool {
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// conversation returns the chat's id, if the client sends one.
func (m meta) conversation() string { return string(cmp.Or(m.OpenAISession, m.Thread)) }

// readMessage refuses what is not JSON within the limits. For JSON of an
// unexpected shape it returns the zero message, leaving the SDK to say what is wrong.
func readMessage(body []byte) (message, *jsonrpc.Error) {
	var m message
	err := json.Unmarshal(body, &m, loosejson.Options)
	if err != nil || bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) > maxDepth {
		if refusal := checkSyntax(body); refusal != nil {
			return m, refusal
		}
	}
	envelope := len(body)
	if err == nil && m.Method == methodCall {
		envelope -= len(m.Params.Arguments)
	}
	switch {
	case envelope > maxEnvelope:
		return m, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("apart from a tool's arguments, the message is over %d MB; send less in _meta and the other fields", maxEnvelope>>20)}
	case err != nil:
		return message{}, nil
	}
	return m, nil
}

func checkSyntax(body []byte) *jsonrpc.Error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), loosejson.Options)
	for values := 0; ; {
		_, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF) && values == 1:
			return nil
		case err != nil || values == 1:
			cause := cmp.Or(err, errors.New("text follows the message"))
			return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: fmt.Sprintf("malformed JSON (%v); send one complete JSON-RPC message", cause)}
		case decoder.StackDepth() > maxDepth:
			return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("the message nests more than %d levels deep; flatten its arguments", maxDepth)}
		case decoder.StackDepth() == 0:
			values++
		}
	}
}

// isPlainCall reports a well-formed tool call that needs nothing from the SDK.
// The router answers those itself, with one parse and one encoding where the SDK
// makes several of each. A test holds the two paths to the same replies.
func (m *message) isPlainCall() bool {
	id, meta := m.ID.Kind(), m.Params.Meta
	return m.Version == "2.0" && m.Method == methodCall && (id == '"' || id == '0') &&
		m.Params.Name != "" && m.Params.Name != askingTool &&
		(meta.Protocol == "" || meta.Protocol == handshakeless && meta.Capabilities != nil)
}

func (m *message) callParams() *mcp.CallToolParamsRaw {
	return &mcp.CallToolParamsRaw{Name: m.Params.Name, Arguments: []byte(m.Params.Arguments)}
}

// handshake is what an initialize request says of its client, in the form that later protocols repeat in each request.
func (m *message) handshake() meta {
	return meta{Capabilities: m.Params.Capabilities, Client: m.Params.Client}
}

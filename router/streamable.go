package router

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/control"
)

const (
	sessionHeader  = "Mcp-Session-Id"
	protocolHeader = "Mcp-Protocol-Version"
	methodHeader   = "Mcp-Method"
	nameHeader     = "Mcp-Name"

	// A body over smallBody has uploadTimeout to arrive, for the sake of slow links.
	smallBody     = 64 << 10
	uploadTimeout = 5 * time.Minute
)

func newSDKHandler(server *mcp.Server, stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		DisableLocalhostProtection:   true, // it refuses every tunnel; origins does that job
		MaxRequestBodyBytes:          control.MaxMessage,
		PropagateRequestCancellation: true,
		StreamKeepAlive:              keepAliveEvery,
	})
}

// serveMCP is the Streamable HTTP endpoint.
func (c *Core) serveMCP(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" && !c.origins().acceptsOrigin(origin, r.Host) {
		http.Error(w, "This Origin may not call CodeHands.", http.StatusForbidden)
		return
	}
	identity, ok := c.auth.Authenticate(w, r)
	if !ok {
		return
	}
	defer c.lobby.admit(r)()
	defer c.users.hold()()
	from := client{Credential: identity.Credential, Client: identity.Client, ReadOnly: identity.ReadOnly, Transport: "http"}
	switch r.Method {
	case http.MethodPost:
		c.servePost(w, r, from)
	case http.MethodDelete:
		c.sessions.end(r.Header.Get(sessionHeader), from.Credential)
		w.WriteHeader(http.StatusNoContent)
	default: // the server has nothing to say unasked, so there is no stream to GET
		w.Header().Set("Allow", "POST, DELETE")
		http.Error(w, "Send MCP messages with POST.", http.StatusMethodNotAllowed)
	}
}

func (c *Core) servePost(w http.ResponseWriter, r *http.Request, from client) {
	body, err := readBody(w, r)
	if err != nil {
		refuse(w, nil, err)
		return
	}
	request, refusal := readMessage(body)
	if refusal != nil {
		refuse(w, nil, refusal)
		return
	}
	mendHeaders(r.Header, &request)
	if request.Method == methodCancelled {
		c.awaited.giveUp(from.Credential, string(request.Params.RequestID))
	}
	inSession := false
	if id := r.Header.Get(sessionHeader); id != "" && request.Method != methodInitialize && request.Params.Meta.Protocol < handshakeless {
		if known, ok := c.sessions.find(id, from.Credential); ok {
			from.Client, inSession = known.Client, true
		}
	}
	if request.isPlainCall() && c.hasPlainHeaders(r.Header, &request) {
		c.answerOverHTTP(w, r, from.with(request.Params.Meta), &request)
		return
	}
	if err := c.rates.take(from.Credential+" other", requestsPerCall*c.config.Current().RateLimit); err != nil {
		refuse(w, request.ID, err)
		return
	}
	handler := c.stateless
	if !inSession {
		r.Header.Del(sessionHeader) // a stale id is no reason to turn a client away
	}
	if inSession || request.Method == methodInitialize && request.Params.Capabilities.showsForms() && request.Params.Meta.Protocol == "" {
		from, handler = from.with(request.handshake()), c.sessions.handler
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	handler.ServeHTTP(w, r.WithContext(withClient(r.Context(), func() client { return from })))
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > control.MaxMessage {
		return nil, control.ErrTooLong
	}
	if r.ContentLength < 0 || r.ContentLength > smallBody {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTimeout))
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(r.Body, control.MaxMessage+1)); err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the body did not arrive whole; send it again"}
	}
	if body.Len() > control.MaxMessage {
		return nil, control.ErrTooLong
	}
	return body.Bytes(), nil
}

// mendHeaders forgives Claude's connectors for labelling a 2026-07-28 request 2025-11-25.
func mendHeaders(header http.Header, request *message) {
	if request.Params.Meta.Protocol != handshakeless || header.Get(protocolHeader) != "2025-11-25" {
		return
	}
	header.Set(protocolHeader, handshakeless)
	header.Set(methodHeader, cmp.Or(header.Get(methodHeader), request.Method))
	if request.Method == methodCall {
		header.Set(nameHeader, cmp.Or(header.Get(nameHeader), request.Params.Name))
	}
}

// hasPlainHeaders reports that the SDK would find nothing wrong with a call's headers.
func (c *Core) hasPlainHeaders(header http.Header, request *message) bool {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	accept, version := header.Get("Accept"), header.Get(protocolHeader)
	acceptsBoth := strings.Contains(accept, "*/*") || strings.Contains(accept, "application/json") && strings.Contains(accept, "text/event-stream")
	if mediaType != "application/json" || !acceptsBoth {
		return false
	}
	if request.Params.Meta.Protocol == "" {
		return version == "" || version < handshakeless && c.protocols[version]
	}
	only := func(name, value string) bool { return len(header[name]) == 1 && header[name][0] == value }
	return only(protocolHeader, handshakeless) && only(methodHeader, methodCall) && only(nameHeader, request.Params.Name)
}

// refuse answers with a JSON-RPC error and the status that goes with it.
func refuse(w http.ResponseWriter, id jsontext.Value, err error) {
	writeJSON(w, statusOf(w.Header(), err), errorLine(id, err))
}

func statusOf(header http.Header, err error) int {
	if limited, ok := errors.AsType[*tooFastError](err); ok {
		header.Set("Retry-After", strconv.Itoa(limited.seconds))
		return http.StatusTooManyRequests
	}
	switch {
	case errors.Is(err, control.ErrTooLong):
		return http.StatusRequestEntityTooLarge
	case rpcError(err).Code == jsonrpc.CodeInternalError:
		return http.StatusOK // the request was sound
	}
	return http.StatusBadRequest
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

package upstream

import (
	"context"
	"encoding/json/v2"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// plainResults carries results that are only text past the SDK, which would go
// over each some nine times. The SDK gets an empty result in their place.
type plainResults struct{ wanted sync.Map } // request id to wantedResult

type wantedResult struct {
	into *Result
	stop func() bool // the forgetting of it
}

type plainKey struct{}

// expectPlain returns a context whose call may leave its result in plain instead.
func expectPlain(ctx context.Context) (_ context.Context, plain *Result) {
	plain = &Result{}
	return context.WithValue(ctx, plainKey{}, plain), plain
}

// sent notes a message that is on its way. ctx must end with its call.
func (p *plainResults) sent(ctx context.Context, message jsonrpc.Message) {
	request, _ := message.(*jsonrpc.Request)
	if plain, wanted := ctx.Value(plainKey{}).(*Result); wanted && request != nil && request.Method == "tools/call" {
		p.wanted.Store(request.ID, wantedResult{plain, context.AfterFunc(ctx, func() { p.wanted.Delete(request.ID) })})
	}
}

// take returns what the SDK should get for a line, or nil if that is the line itself.
func (p *plainResults) take(line []byte) *jsonrpc.Response {
	var reply struct {
		Version string `json:"jsonrpc"`
		ID      any    `json:"id"`
		Result  struct {
			Content []struct {
				Type string `json:"type"`
				Text string `json:"text"`
			} `json:"content"`
			IsError bool   `json:"isError"`
			Type    string `json:"resultType"`
		} `json:"result"`
		Error any `json:"error"`
	}
	if json.Unmarshal(line, &reply) != nil || reply.Version != "2.0" || reply.Error != nil || reply.Result.Type != "" && reply.Result.Type != "complete" {
		return nil
	}
	var texts []string
	for _, block := range reply.Result.Content {
		if texts = append(texts, block.Text); block.Type != "text" {
			return nil
		}
	}
	text := strings.Join(texts, "\n")
	id, _ := jsonrpc.MakeID(reply.ID) // nobody waits for a bad one
	plain, wanted := p.wanted.LoadAndDelete(id)
	if !wanted || text == "" {
		return nil
	}
	plain.(wantedResult).stop()
	*plain.(wantedResult).into = Result{Text: text, IsError: reply.Result.IsError, bytes: len(text)}
	return &jsonrpc.Response{ID: id, Result: []byte(`{"content":[]}`)}
}

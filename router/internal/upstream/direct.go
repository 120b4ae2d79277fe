package upstream

import (
	"context"
	"encoding/json/v2"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"codehands/router/internal/loosejson"
)

// directAnswers carries tools' answers past the SDK, which would go over each
// some nine times. The SDK gets an empty result in their place.
type directAnswers struct{ wanted sync.Map } // request id to wantedAnswer

type wantedAnswer struct {
	into **answer
	stop func() bool // the forgetting of it
}

type directKey struct{}

// expectDirect returns a context whose call may leave its answer in into instead.
func expectDirect(ctx context.Context, into **answer) context.Context {
	return context.WithValue(ctx, directKey{}, into)
}

// sent notes a request that is on its way, and reports whether its answer is wanted. ctx must end with its call.
func (d *directAnswers) sent(ctx context.Context, method string, id jsonrpc.ID) bool {
	into, wanted := ctx.Value(directKey{}).(**answer)
	if !wanted || method != "tools/call" {
		return false
	}
	d.wanted.Store(id, wantedAnswer{into, context.AfterFunc(ctx, func() { d.wanted.Delete(id) })})
	return true
}

// take returns what the SDK should get for a message, or nil if that is the message itself.
func (d *directAnswers) take(message []byte) *jsonrpc.Response {
	var reply struct {
		Version string  `json:"jsonrpc"`
		ID      any     `json:"id"`
		Result  *answer `json:"result"`
		Error   any     `json:"error"`
	}
	if json.Unmarshal(message, &reply, loosejson.Options) != nil || reply.Version != "2.0" || reply.Error != nil ||
		reply.Result == nil || reply.Result.Type != "" && reply.Result.Type != "complete" {
		return nil
	}
	id, _ := jsonrpc.MakeID(reply.ID) // nobody waits for a bad one
	waiting, wanted := d.wanted.LoadAndDelete(id)
	if !wanted {
		return nil
	}
	waiting.(wantedAnswer).stop()
	*waiting.(wantedAnswer).into = reply.Result
	return &jsonrpc.Response{ID: id, Result: []byte(`{"content":[]}`)}
}

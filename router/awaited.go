package router

import (
	"context"
	"slices"
	"sync"
)

// awaited holds the changing calls that HTTP clients of the older protocols are
// waiting for. Such a client gives up by sending a notification and may leave the
// connection open, so without this its retry would make the change twice.
//
// Chats that share a credential also share request ids, so a notification may mean
// another call. That is harmless to a changing call, which runs on and only has its
// reply kept. It would cut a read short, so reads are not held here.
type awaited struct {
	mu    sync.Mutex
	calls []*awaitedCall
}

type awaitedCall struct {
	credential, requestID string
	giveUp                context.CancelFunc
}

// add returns a context that ends when the client gives up on the request.
func (a *awaited) add(ctx context.Context, credential, requestID string) (_ context.Context, remove func()) {
	ctx, giveUp := context.WithCancel(ctx)
	call := &awaitedCall{credential, requestID, giveUp}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, call)
	return ctx, func() {
		giveUp()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls = slices.DeleteFunc(a.calls, func(other *awaitedCall) bool { return other == call })
	}
}

// giveUp does nothing if it cannot tell which call is meant.
func (a *awaited) giveUp(credential, requestID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	meant := slices.DeleteFunc(slices.Clone(a.calls), func(call *awaitedCall) bool {
		return call.credential != credential || call.requestID != requestID
	})
	if len(meant) == 1 {
		meant[0].giveUp()
	}
}

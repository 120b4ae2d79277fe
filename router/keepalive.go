package router

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// keepAliveEvery is well under the silence that connectors and tunnels put up with.
const keepAliveEvery = 3 * time.Second

// answerOverHTTP runs a plain call. A quick reply goes as one JSON body; a slow
// one as an event stream with keep-alives. Every client must accept both.
func (c *Core) answerOverHTTP(w http.ResponseWriter, r *http.Request, from client, request *message) {
	ctx := r.Context()
	if c.changing[request.Params.Name] && request.Params.Meta.Protocol == "" {
		var remove func()
		ctx, remove = c.awaited.add(ctx, from.Credential, string(request.ID))
		defer remove()
	}
	alive := startKeepAlive(w)
	result, err := c.call(ctx, from, request.callParams())
	streaming := alive.stop()
	switch {
	case streaming && err != nil:
		writeEvent(w, errorLine(request.ID, err))
	case streaming:
		sendResult(request, result, c.identity, func(line []byte) { writeEvent(w, line) })
	case err != nil:
		refuse(w, request.ID, err)
	default:
		sendResult(request, result, c.identity, func(line []byte) { writeWhole(w, r, line) })
	}
}

func writeEvent(w io.Writer, line []byte) {
	_, _ = io.WriteString(w, "event: message\ndata: ")
	_, _ = w.Write(append(line, '\n'))
}

type keepAlive struct {
	mu        sync.Mutex
	w         http.ResponseWriter // nil once stopped
	timer     *time.Timer
	streaming bool
}

func startKeepAlive(w http.ResponseWriter) *keepAlive {
	k := &keepAlive{w: w}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.timer = time.AfterFunc(keepAliveEvery, k.beat)
	return k
}

func (k *keepAlive) beat() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.w == nil {
		return
	}
	if !k.streaming {
		k.streaming = true
		k.w.Header().Set("Content-Type", "text/event-stream")
		k.w.Header().Set("Cache-Control", "no-cache, no-transform")
		k.w.Header().Set("X-Accel-Buffering", "no")
	}
	_, _ = io.WriteString(k.w, ":\n\n")
	_ = http.NewResponseController(k.w).Flush()
	k.timer.Reset(keepAliveEvery)
}

// stop hands the response back, and reports whether it has become an event stream.
func (k *keepAlive) stop() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.w = nil
	k.timer.Stop()
	return k.streaming
}

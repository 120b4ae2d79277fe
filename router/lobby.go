package router

import (
	"container/list"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// What a connection may hold before it has shown a credential.
const (
	maxWaiting     = 512
	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// lobby holds the connections that are not serving an authenticated request.
// When it is full the longest-waiting one is closed, so that strangers who
// connect and stall push each other out and a newcomer always gets a hearing.
// Trust lasts one request, as a tunnel carries everyone over the same connections.
type lobby struct {
	mu      sync.Mutex
	waiting list.List // of net.Conn, oldest first
	places  map[net.Conn]*list.Element
}

type connKey struct{}

// server returns an HTTP server whose connections wait in the lobby.
func (l *lobby) server(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          log.New(io.Discard, "", 0), // strangers' failed handshakes are not the owner's concern
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			l.enter(conn)
			return context.WithValue(ctx, connKey{}, conn)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				l.leave(conn)
			}
		},
	}
}

// admit takes the request's connection out of the lobby until done is called.
func (l *lobby) admit(r *http.Request) (done func()) {
	conn, ok := r.Context().Value(connKey{}).(net.Conn)
	if !ok || !l.leave(conn) {
		return func() {}
	}
	return func() { l.enter(conn) }
}

func (l *lobby) enter(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.places == nil {
		l.places = map[net.Conn]*list.Element{}
	}
	l.places[conn] = l.waiting.PushBack(conn)
	if l.waiting.Len() > maxWaiting {
		oldest, _ := l.waiting.Remove(l.waiting.Front()).(net.Conn)
		delete(l.places, oldest)
		go oldest.Close() // closing TLS may wait on the peer
	}
}

func (l *lobby) leave(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	place, ok := l.places[conn]
	if ok {
		l.waiting.Remove(place)
		delete(l.places, conn)
	}
	return ok
}

package stdioadapter

import (
	"net"
	"sync"
	"time"
)

// parting is how long unanswered calls are waited for once the client has closed
// stdin. Clients kill a server that lingers; a script that pipes calls in wants its replies.
const parting = 60 * time.Second

// link is the connection to one core, and the calls that it has yet to answer.
type link struct {
	conn net.Conn

	mu      sync.Mutex
	changed sync.Cond
	pending map[string]bool
	gone    bool
}

func newLink(conn net.Conn) *link {
	l := &link{conn: conn, pending: map[string]bool{}}
	l.changed.L = &l.mu
	return l
}

// call sends a request. False means that the core never had the whole of it, so another may.
func (l *link) call(id string, line []byte) bool {
	l.mu.Lock()
	gone := l.gone
	if !gone {
		l.pending[id] = true
	}
	l.mu.Unlock()
	if gone {
		return false
	}
	_, err := l.conn.Write(line)
	return err == nil || !l.settle(id)
}

// settle forgets a call, and reports whether it was still unanswered.
func (l *link) settle(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	unanswered := l.pending[id]
	delete(l.pending, id)
	l.changed.Broadcast()
	return unanswered
}

// abandon closes the link and passes each unanswered call to fail.
func (l *link) abandon(fail func(id string)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.gone = true
	_ = l.conn.Close()
	for id := range l.pending {
		fail(id)
	}
	clear(l.pending)
	l.changed.Broadcast()
}

// finish closes the link once every call has its answer.
func (l *link) finish() {
	defer l.conn.Close()
	defer time.AfterFunc(parting, func() { _ = l.conn.Close() }).Stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.pending) > 0 {
		l.changed.Wait()
	}
}

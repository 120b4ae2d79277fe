package inside

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	maxStreams = 256
	maxPayload = 32 << 10
	// window is how many data frames a stream may have in flight. It lets the
	// link read on, in bounded memory, while one connection is slow.
	window = 16
)

type kind uint8

const (
	kindReady  kind = iota // the helper is listening
	kindOpen               // the payload is a port
	kindOpened             // the port answered
	kindData
	kindCredit // half a window of frames was consumed
	kindEOF    // no more data in this direction
	kindClose
)

type header struct {
	Kind   kind
	Stream uint32
	Length uint16
}

// ErrRefused means that nothing accepted a connection at the other end.
var ErrRefused = errors.New("nothing is listening on that port")

// Conn is a connection whose two directions end separately.
type Conn interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Dialer connects to a loopback port.
type Dialer func(ctx context.Context, port int) (Conn, error)

// Link carries many connections over one pair of byte streams. Either end can
// open one. Neither trusts the other: it reaches only what its Dialer allows.
type Link struct {
	dial      Dialer
	ready     chan struct{}
	markReady func()
	ended     chan struct{}

	sending sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	streams map[uint32]*stream
	lastID  uint32 // even in the router, odd in the helper
	serving int
}

// NewLink returns the router's end. It must be given what the helper prints through Run.
func NewLink(out io.Writer, dial Dialer) *Link {
	l := &Link{dial: dial, out: out, streams: map[uint32]*stream{}, ready: make(chan struct{}), ended: make(chan struct{})}
	l.markReady = sync.OnceFunc(func() { close(l.ready) })
	return l
}

// Ready closes once the helper listens on all of its ports.
func (l *Link) Ready() <-chan struct{} { return l.ready }

// Ended reports whether Run has returned.
func (l *Link) Ended() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// Run reads frames until in ends or breaks the protocol. It never waits for a connection.
func (l *Link) Run(in io.Reader) error {
	defer close(l.ended)
	for {
		var head header
		if err := binary.Read(in, binary.BigEndian, &head); err != nil {
			return err
		}
		if head.Length > maxPayload {
			return fmt.Errorf("a frame of %d bytes is too long", head.Length)
		}
		payload := make([]byte, head.Length)
		if _, err := io.ReadFull(in, payload); err != nil {
			return err
		}
		if err := l.receive(head, payload); err != nil {
			return err
		}
	}
}

func (l *Link) receive(head header, payload []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.streams[head.Stream]
	switch {
	case head.Kind == kindReady:
		l.markReady()
	case head.Kind == kindOpen:
		// Twice the limit leaves room for those that the peer has closed and we have not.
		if known != nil || len(payload) != 2 || head.Stream%2 == l.lastID%2 || l.serving >= 2*maxStreams {
			return errors.New("a connection was opened against the protocol")
		}
		l.serving++
		go l.serve(l.add(head.Stream), int(binary.BigEndian.Uint16(payload)))
	case known != nil:
		return known.receive(head.Kind, payload)
	}
	return nil
}

func (l *Link) serve(near *stream, port int) {
	defer func() {
		_ = near.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.serving--
	}()
	if far, err := l.dial(context.Background(), port); err == nil {
		_ = l.send(kindOpened, near.id, nil) // join notices a dead link
		join(near, far)
	}
}

// Dial connects to a port at the other end.
func (l *Link) Dial(ctx context.Context, port int) (Conn, error) {
	l.mu.Lock()
	if len(l.streams) >= maxStreams {
		l.mu.Unlock()
		return nil, fmt.Errorf("%d connections are already open", maxStreams)
	}
	l.lastID += 2
	opened := l.add(l.lastID)
	l.mu.Unlock()
	err := l.send(kindOpen, opened.id, binary.BigEndian.AppendUint16(nil, uint16(port)))
	if err == nil {
		err = opened.await(ctx)
	}
	if err != nil {
		_ = opened.Close()
		return nil, err
	}
	return opened, nil
}

func (l *Link) send(kind kind, id uint32, payload []byte) error {
	frame, _ := binary.Append(nil, binary.BigEndian, header{kind, id, uint16(len(payload))})
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err := l.out.Write(append(frame, payload...))
	return err
}

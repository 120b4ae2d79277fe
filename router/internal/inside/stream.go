package inside

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

// stream is one connection on a Link.
type stream struct {
	link     *Link
	id       uint32
	incoming chan []byte   // nil is the end of the data
	inFlight chan struct{} // one entry for each frame not yet credited
	opened   chan struct{}
	closed   chan struct{} // by either end
	end      func()

	unread   []byte
	consumed int
}

// add registers a stream. The caller holds the link's lock.
func (l *Link) add(id uint32) *stream {
	s := &stream{
		link: l, id: id,
		incoming: make(chan []byte, window+1), inFlight: make(chan struct{}, window),
		opened: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	s.end = sync.OnceFunc(func() { close(s.closed) })
	l.streams[id] = s
	return s
}

func (s *stream) receive(kind kind, payload []byte) error {
	switch kind {
	case kindOpened:
		if len(s.opened) == 0 {
			s.opened <- struct{}{}
		}
	case kindData, kindEOF:
		if len(s.incoming) == cap(s.incoming) {
			return errors.New("a connection sent more than its window")
		}
		if kind == kindEOF {
			payload = nil
		}
		s.incoming <- payload
	case kindCredit:
		for range min(window/2, len(s.inFlight)) {
			<-s.inFlight
		}
	default:
		s.end()
	}
	return nil
}

func (s *stream) await(ctx context.Context) error {
	select {
	case <-s.opened:
		return nil
	case <-s.closed:
		if len(s.opened) > 0 { // it answered and hung up at once
			return nil
		}
		return ErrRefused
	case <-s.link.ended:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *stream) Read(buffer []byte) (int, error) {
	if len(s.unread) == 0 {
		var err error
		if s.unread, err = s.next(); err != nil {
			return 0, err
		}
	}
	length := copy(buffer, s.unread)
	s.unread = s.unread[length:]
	return length, nil
}

func (s *stream) next() ([]byte, error) {
	var data []byte
	select {
	case data = <-s.incoming:
	case <-s.link.ended:
		return nil, io.ErrClosedPipe
	case <-s.closed:
		if len(s.incoming) == 0 {
			return nil, io.ErrClosedPipe
		}
		data = <-s.incoming
	}
	if data == nil {
		return nil, io.EOF
	}
	if s.consumed++; s.consumed%(window/2) == 0 {
		return data, s.link.send(kindCredit, s.id, nil)
	}
	return data, nil
}

func (s *stream) Write(data []byte) (written int, err error) {
	for payload := range slices.Chunk(data, maxPayload) {
		select {
		case s.inFlight <- struct{}{}:
		case <-s.closed:
			return written, io.ErrClosedPipe
		case <-s.link.ended:
			return written, io.ErrClosedPipe
		}
		if err := s.link.send(kindData, s.id, payload); err != nil {
			return written, err
		}
		written += len(payload)
	}
	return written, nil
}

func (s *stream) CloseWrite() error { return s.link.send(kindEOF, s.id, nil) }

func (s *stream) Close() error {
	s.end()
	s.link.mu.Lock()
	open := s.link.streams[s.id] == s
	if open {
		delete(s.link.streams, s.id)
	}
	s.link.mu.Unlock()
	if !open {
		return nil
	}
	return s.link.send(kindClose, s.id, nil)
}

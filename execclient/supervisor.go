package execclient

import (
	"context"
	"sync"
	"time"

	"codehands/policy/fault"
)

const (
	maxRestarts  = 3
	healthyAfter = 10 * time.Second
)

// Supervisor keeps one machine's shared server running. It restarts a server
// that dies up to three times in a row, and after that on the next call.
type Supervisor struct {
	start   func(context.Context) (*Conn, error)
	onCrash func()
	life    context.Context
	stop    context.CancelFunc

	mu       sync.Mutex
	current  *attempt
	last     *Conn // the latest server that did start
	failures int
	fault    error
}

// attempt is one start of the server.
type attempt struct {
	settled chan struct{}
	conn    *Conn
	err     error
}

func (a *attempt) over() bool { return isClosed(a.settled) && (a.err != nil || !a.conn.Alive()) }

// Supervise returns a supervisor that calls start on first use, and onCrash
// each time that a running server dies.
func Supervise(start func(context.Context) (*Conn, error), onCrash func()) *Supervisor {
	life, stop := context.WithCancel(context.Background())
	return &Supervisor{start: start, onCrash: onCrash, life: life, stop: stop}
}

// Conn returns the running server, waiting for it to start if need be.
func (s *Supervisor) Conn(ctx context.Context) (*Conn, error) {
	current := s.ensure()
	select {
	case <-current.settled:
		return current.conn, current.err
	case <-ctx.Done():
		return nil, fault.New(Unavailable, "the executor is still starting; call again shortly")
	}
}

func (s *Supervisor) ensure() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.over() {
		s.current = &attempt{settled: make(chan struct{})}
		go s.run(s.current)
	}
	return s.current
}

func (s *Supervisor) run(a *attempt) {
	if a.err = s.life.Err(); a.err == nil {
		a.conn, a.err = s.start(s.life)
	}
	s.mu.Lock()
	s.fault = a.err
	if a.err == nil {
		if s.last != nil {
			go a.conn.endOrphansOf(s.life, s.last)
		}
		s.last = a.conn
	}
	s.mu.Unlock()
	close(a.settled)
	if a.err != nil {
		return
	}
	started := time.Now()
	select {
	case <-s.life.Done():
		a.conn.Close()
	case <-a.conn.Done():
		s.onCrash()
		if s.mayRestart(a, time.Since(started)) {
			s.ensure()
		}
	}
}

func (s *Supervisor) mayRestart(crashed *attempt, uptime time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if uptime >= healthyAfter {
		s.failures = 0
	}
	s.failures++
	if s.failures > maxRestarts && s.current == crashed {
		s.fault = fault.New(Unavailable, "the executor crashed %d times in a row; the next call starts it again", s.failures)
	}
	return s.failures <= maxRestarts
}

// Fault says why the server is down, or returns nil.
func (s *Supervisor) Fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

// Close ends the server for good, and waits until its processes are gone.
func (s *Supervisor) Close() {
	s.stop()
	s.mu.Lock()
	last := s.current
	s.mu.Unlock()
	if last != nil {
		if <-last.settled; last.conn != nil {
			<-last.conn.gone
		}
	}
}

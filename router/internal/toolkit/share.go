package toolkit

import (
	"slices"
	"sync"
)

const (
	// Window is about how many characters a response may hold.
	Window = 60_000
	// leastShare lets every item make progress, however many there are.
	leastShare = 150
)

// pool divides characters among tasks that run together. It waits until all
// have said what they want, so that what the small ones leave goes to the
// large ones, whichever finishes first.
type pool struct {
	mu      sync.Mutex
	left    int
	silent  int // members that have not spoken yet
	waiting []*share
	divided chan struct{}
}

// share is one task's place in a pool. Only that task uses it.
type share struct {
	pool    *pool
	spoken  bool
	wanted  int
	granted int
}

func newShare(characters int) *share {
	return &share{pool: &pool{left: characters, silent: 1, divided: make(chan struct{})}}
}

// claim returns how much of want the task may use.
func (s *share) claim(want int) int {
	if !s.spoken {
		s.speak(func(p *pool) {
			s.wanted = max(0, want)
			p.waiting = append(p.waiting, s)
		})
		<-s.pool.divided
	}
	return min(want, max(s.granted, leastShare))
}

// reserve takes an equal part at once, for a task that cannot wait.
func (s *share) reserve() int {
	s.speak(func(p *pool) {
		s.granted = p.left / (p.silent + len(p.waiting))
		p.left -= s.granted
	})
	return s.granted
}

// leave gives up the place of a task that claimed nothing.
func (s *share) leave() { s.speak(func(*pool) {}) }

// split hands the place on to n tasks.
func (s *share) split(n int) []*share {
	if s.spoken {
		return newShare(s.granted).split(n)
	}
	s.speak(func(p *pool) { p.silent += n })
	shares := make([]*share, n)
	for i := range shares {
		shares[i] = &share{pool: s.pool}
	}
	return shares
}

func (s *share) speak(say func(*pool)) {
	if s.spoken {
		return
	}
	s.spoken = true
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	say(p)
	if p.silent--; p.silent == 0 {
		p.divide()
	}
}

// divide serves the smallest wishes first and splits the rest evenly.
func (p *pool) divide() {
	slices.SortFunc(p.waiting, func(a, b *share) int { return a.wanted - b.wanted })
	for i, s := range p.waiting {
		s.granted = min(s.wanted, p.left/(len(p.waiting)-i))
		p.left -= s.granted
	}
	close(p.divided)
}

package secrets

import (
	"strings"
	"time"
)

const (
	// briefWait is what the first search may add to a read, and wholeWait what any may add to other calls.
	briefWait = 500 * time.Millisecond
	wholeWait = 20 * time.Second
	// searchShare keeps repeated searches to this fraction of the time.
	searchShare  = 20
	longestPause = time.Minute
)

// search is one look through the whole tree. It outlives a call that stops waiting for it.
type search struct {
	began     time.Time
	first     bool
	walk      bool // it was the alarm's, which may have given up half way
	collected bool

	done  chan struct{}
	found []string
	took  time.Duration
}

func startSearch(last *search, find func() []string) *search {
	s := &search{began: time.Now(), first: last == nil || last.walk, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		s.found = find()
		s.took = time.Since(s.began)
	}()
	return s
}

// due reports whether it is time for the next search.
func (s *search) due() bool {
	return s == nil || s.collected && (s.walk || time.Since(s.began) > s.took+min(max(sweepEvery, searchShare*s.took), longestPause))
}

// wait reports whether the search has ended within the time that need allows.
func (s *search) wait(need Need) bool {
	var patience time.Duration
	if need.Whole {
		patience = wholeWait
	} else if s.first {
		patience = briefWait
	}
	select {
	case <-s.done:
	case <-time.After(patience - time.Since(s.began)):
	}
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// collect adds what the running search finds, and reports whether there is more to learn.
// Other calls go on while it waits.
func (w *Watch) collect(tree Tree, need Need) bool {
	s := w.search
	if s == nil || s.collected {
		return false
	}
	w.mu.Unlock()
	ended := s.wait(need)
	w.mu.Lock()
	if !ended || s != w.search || s.collected {
		return false
	}
	news := w.add(tree, s.found, maxEnvFiles) > 0 || s.walk
	s.found, s.collected = nil, true
	return news
}

// searchGlobs select at least what IsEnvFile does, outside the skipped folders.
func searchGlobs() []string {
	globs := []string{".[eE][nN][vV]*", "*.[eE][nN][vV]", ".dev.vars"}
	for name := range strings.FieldsSeq(skippedFolders) {
		globs = append(globs, "!"+name+"/")
	}
	return globs
}

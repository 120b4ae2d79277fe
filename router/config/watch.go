package config

import (
	"fmt"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// Editors save in several steps, and the file may be empty or missing in between.
	saveSettles = 60 * time.Millisecond
	// The poll sees what the watch cannot: a linked file, or a system with no watches left.
	pollInterval = 2 * time.Second
)

// watcher tells listeners of changes even when no call comes to notice them.
type watcher struct {
	mu       sync.Mutex
	onChange []func(*Config)
	onFault  []func(error)
	woken    chan struct{} // nil until there is a listener
	closed   chan struct{}
	running  sync.WaitGroup
}

// OnChange calls listen soon after each change. Listeners run one at a time on
// the store's own goroutine, with no lock held.
func (s *Store) OnChange(listen func(*Config)) {
	s.listen(func(w *watcher) { w.onChange = append(w.onChange, listen) })
}

// OnFault calls listen when the file on disk becomes invalid, and with nil when it is mended.
func (s *Store) OnFault(listen func(error)) {
	s.listen(func(w *watcher) { w.onFault = append(w.onFault, listen) })
}

// Close ends the calls to listeners. Current goes on working.
func (s *Store) Close() {
	w := &s.watcher
	w.mu.Lock()
	if w.woken != nil {
		close(w.closed)
		w.woken = nil
	}
	w.mu.Unlock()
	w.running.Wait()
}

func (s *Store) listen(add func(*watcher)) {
	w := &s.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	add(w)
	if w.woken == nil {
		told, woken, closed := s.latest.Load(), make(chan struct{}, 1), make(chan struct{})
		w.woken, w.closed = woken, closed
		w.running.Go(func() { s.watch(told, woken, closed) })
	}
}

func (w *watcher) wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

func (s *Store) watch(told *snapshot, woken, closed <-chan struct{}) {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if notifier, err := fsnotify.NewWatcher(); err == nil {
		defer notifier.Close()
		_ = notifier.Add(string(s.dir)) // the folder, since editors save by rename
		events, failures = notifier.Events, notifier.Errors
	}
	saved := time.After(0) // for a save made before the watch began
	for poll := time.Tick(pollInterval); ; {
		select {
		case <-closed:
			return
		case event := <-events:
			if event.Name == Path(s.dir) {
				saved = time.After(saveSettles)
			}
		case <-failures: //nolint:errcheck // the poll makes up for lost events
		case <-saved:
			s.reload()
		case <-poll:
			s.fresh()
		case <-woken:
			told = s.watcher.tell(told, s.latest.Load())
		}
	}
}

func (w *watcher) tell(told, latest *snapshot) *snapshot {
	w.mu.Lock()
	onChange, onFault := w.onChange, w.onFault
	w.mu.Unlock()
	if latest.config != told.config {
		for _, listen := range onChange {
			listen(latest.config)
		}
	}
	if fmt.Sprint(latest.fault) != fmt.Sprint(told.fault) {
		for _, listen := range onFault {
			listen(latest.fault)
		}
	}
	return latest
}

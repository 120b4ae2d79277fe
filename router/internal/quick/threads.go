// Package quick spares a short call two costs of Go's runtime that exceed its
// own work: waking other threads, and growing stacks.
package quick

import (
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// slowCall is longer than a small call takes, even on a busy machine.
	slowCall = 20 * time.Millisecond
	// calmAfter is how long after the last slow call every core stays in use.
	calmAfter = time.Second
)

// Threads runs the process on one thread while all its calls are quick, and on
// every core while one is slow. Given a second thread, Go wakes it whenever a
// goroutine hands over to another, only for it to find nothing to do.
type Threads struct {
	mu     sync.Mutex
	slow   int
	single bool
	calm   *time.Timer // nil unless it is in charge
}

// Start takes charge of GOMAXPROCS until Stop, unless the owner has set that.
func (t *Threads) Start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if os.Getenv("GOMAXPROCS") == "" {
		t.calm = time.AfterFunc(calmAfter, t.narrow)
	}
}

// Stop gives every core back.
func (t *Threads) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.widen(); t.calm != nil {
		t.calm.Stop()
		t.calm = nil
	}
}

// Watch times one call, until done.
func (t *Threads) Watch() (done func()) {
	overdue := time.AfterFunc(slowCall, func() { t.countSlow(1) })
	return func() {
		if !overdue.Stop() {
			t.countSlow(-1)
		}
	}
}

func (t *Threads) countSlow(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.slow += change
	if t.widen(); t.calm != nil {
		t.calm.Reset(calmAfter)
	}
}

func (t *Threads) widen() {
	if t.single {
		t.single = false
		runtime.SetDefaultGOMAXPROCS()
	}
}

func (t *Threads) narrow() {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.calm == nil || t.slow > 0:
	case othersAreWorking(): // on a checkpoint, say, which would keep calls from the only thread
		t.calm.Reset(calmAfter)
	default:
		t.single = true
		runtime.GOMAXPROCS(1)
	}
}

func othersAreWorking() bool {
	goroutines := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(goroutines)
	return goroutines[0].Value.Uint64()+goroutines[1].Value.Uint64() > 1
}

package harness

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
)

// Main runs a program that uses the harness, cleans up after it, and exits.
// As in a test, Fatalf ends only the goroutine that calls it.
func Main(run func(T)) {
	var p program
	var running sync.WaitGroup
	running.Go(func() { run(&p) })
	running.Wait()
	for _, cleanup := range slices.Backward(p.cleanups) {
		running.Go(cleanup)
		running.Wait()
	}
	if p.Failed() {
		os.Exit(1)
	}
}

type program struct {
	mu       sync.Mutex
	failed   bool
	cleanups []func()
}

func (*program) Helper() {}

func (*program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p *program) Fatalf(format string, args ...any) {
	p.Logf(format, args...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failed = true
	runtime.Goexit()
}

func (p *program) Failed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

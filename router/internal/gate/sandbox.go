package gate

import (
	"context"
	"os"
	"reflect"
	"sync"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// idleTimeout is how long a sandbox with no call and no job stays warm.
const idleTimeout = 15 * time.Minute

// sandbox is a workspace's warm sandbox. A retired one gets no new work, and
// ends with the last of its jobs.
type sandbox struct {
	*machine.Sandbox
	scope    policy.Scope
	settings config.Sandbox
	granted  context.Context
	shells   *execclient.Shells // for inspections
	// localRoot is the workspace's folder as the sandbox found it; nil on another machine.
	localRoot os.FileInfo
	*network

	mu      sync.Mutex
	users   int
	stale   bool
	stopped bool // by us
	idle    *time.Timer
}

func (s *site) startSandbox(ctx context.Context) (*sandbox, error) {
	terms := s.terms.Load()
	scope, err := terms.scope.Get(ctx)
	if err != nil {
		return nil, err
	}
	folders, err := s.folders.Get(ctx)
	if err != nil {
		return nil, err
	}
	b := &sandbox{scope: scope, settings: terms.Sandbox, granted: terms.granted, network: &network{site: s}}
	if terms.Machine == "" {
		b.localRoot, _ = os.Stat(scope.Root) // without it, the executor is asked
	}
	b.Sandbox, err = s.host.StartSandbox(ctx, machine.SandboxRequest{Scope: scope, Folders: folders, Settings: terms.Sandbox, Decide: b.decide})
	if err != nil {
		return nil, err
	}
	b.shells = b.Shells(withTrustedPath(b.Env, b.Login))
	b.idle = time.AfterFunc(idleTimeout, b.stopIfUnused)
	go s.watch(b)
	return b, nil
}

// watch ends a sandbox whose rights were taken away, and reports one that died.
func (s *site) watch(b *sandbox) {
	defer b.idle.Stop()
	select {
	case <-b.granted.Done():
		b.Close()
		s.announce("Jobs in " + s.path + " were ended because the owner took rights from that workspace.")
	case <-b.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		if !b.stopped {
			s.announce("The sandbox of " + s.path + " died and is restarted on the next call. Its running jobs are lost; their output can still be read.")
		}
	}
}

func (s *site) announce(notice string) { s.gate.callers.announce(s, notice) }

func (b *sandbox) retired() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stale || b.stopped || !b.Alive() || b.granted.Err() != nil
}

// matches reports whether the sandbox was started on these terms.
func (b *sandbox) matches(scope policy.Scope, settings config.Sandbox) bool {
	return reflect.DeepEqual(b.scope, scope) && reflect.DeepEqual(b.settings, settings)
}

// showsLocalRoot reports whether the workspace is on this machine, and still the folder that was mounted.
func (b *sandbox) showsLocalRoot() bool {
	if b.localRoot == nil {
		return false
	}
	now, err := os.Stat(b.scope.Root)
	return err == nil && os.SameFile(b.localRoot, now)
}

// hold keeps the sandbox running until release. It fails if it has just stopped.
func (b *sandbox) hold() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.stopped {
		b.users++
	}
	return !b.stopped
}

func (b *sandbox) release() {
	b.mu.Lock()
	b.users--
	stale := b.stale
	if !stale && b.Alive() { // the timer would keep a dead one in memory
		b.idle.Reset(idleTimeout)
	}
	b.mu.Unlock()
	if stale {
		b.stopIfUnused()
	}
}

// retire is called by one who holds the sandbox.
func (b *sandbox) retire(tell bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if tell && !b.stale && b.users > 1 && b.Alive() {
		b.site.announce("The folder, git set-up or rights of " + b.site.path + " changed, so new commands run in a fresh sandbox. " +
			"Jobs that were already running take no more input and cannot be reached from it: restart them.")
	}
	b.stale = true
}

func (b *sandbox) stopIfUnused() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == 0 {
		b.stopped = true
		b.Close()
	}
}

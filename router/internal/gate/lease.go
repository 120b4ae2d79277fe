package gate

import (
	"context"
	"sync"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/machine"
)

// lease is a place to run processes, kept running until release.
type lease struct {
	*execclient.Conn
	// sandbox is nil where nothing confines them.
	sandbox *sandbox
	// noSandbox says why there is none although the owner wants one.
	noSandbox error
	login     *machine.Login
	// env is a command's environment, before the config's `env` and the caller's.
	env policy.Env
	// granted ends when jobs must, because the workspace or a right was taken away.
	granted context.Context
	release func()
}

// files returns the machine's server for files. It is not confined, so only
// calls that refuse links belong on it.
func (w *Workspace) files(ctx context.Context) (*execclient.Conn, error) {
	return w.site.host.Files(ctx)
}

// unconfined is for what the owner has allowed to run outside the sandbox.
func (w *Workspace) unconfined(ctx context.Context) (*lease, error) {
	login, err := w.site.host.Login(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := w.site.host.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &lease{Conn: conn, login: login, env: policy.UnconfinedEnv(login.Env), granted: w.site.terms.Load().granted, release: func() {}}, nil
}

// confined returns the workspace's sandbox with its protection up to date. If
// the owner turned it off or the machine has none, the lease is unconfined, and
// a caller that runs a model's command must look at noSandbox.
func (w *Workspace) confined(ctx context.Context) (*lease, error) {
	return w.lease(ctx, (*lease).stale)
}

// confinedToRead is confined for work that writes nothing, so that stale
// protection does not matter. Asking about that would double a listing's time.
func (w *Workspace) confinedToRead(ctx context.Context) (*lease, error) {
	return w.lease(ctx, func(l *lease, ctx context.Context) bool {
		if l.sandbox.showsLocalRoot() {
			return l.outdated(ctx)
		}
		return l.stale(ctx)
	})
}

func (w *Workspace) lease(ctx context.Context, unfit func(*lease, context.Context) bool) (*lease, error) {
	if !w.site.terms.Load().Sandbox.Enabled {
		return w.unconfined(ctx)
	}
	for attempt := range 5 {
		if err := w.site.removed(); err != nil {
			return nil, err
		}
		b, failure := w.site.warm.Get(ctx)
		if fault.Is(failure, machine.NoSandbox) {
			l, err := w.unconfined(ctx)
			if err == nil {
				l.noSandbox = failure
			}
			return l, err
		} else if failure != nil && (attempt >= 2 || !executorDied(failure)) {
			return nil, failure
		} else if failure != nil || !b.hold() {
			continue
		}
		l := &lease{Conn: b.Conn, sandbox: b, login: b.Login, env: b.Env, granted: b.granted, release: sync.OnceFunc(b.release)}
		if !unfit(l, ctx) {
			return l, nil
		}
		l.release()
	}
	return nil, fault.New(fault.Failed, "the git set-up of %s keeps changing while its sandbox starts; call again once it has settled", w.Root())
}

// executorDied reports a failure that a second try may not meet.
func executorDied(err error) bool {
	return fault.Is(err, execclient.Unavailable) || fault.Is(err, fault.ExecutorRestarted)
}

// stale reports whether the sandbox no longer protects what it should. Then it
// must get no new command, and its jobs no more input.
func (l *lease) stale(ctx context.Context) bool {
	if l.sandbox == nil {
		return false
	}
	if replaced, err := l.sandbox.Stale(ctx); ctx.Err() == nil && (replaced || err != nil) {
		l.sandbox.retire(replaced) // a lost executor has a notice of its own
	}
	return l.outdated(ctx)
}

// outdated retires the sandbox if the config no longer describes it.
func (l *lease) outdated(ctx context.Context) bool {
	terms := l.sandbox.site.terms.Load()
	if scope, err := terms.scope.Get(ctx); ctx.Err() == nil && (err != nil || !l.sandbox.matches(scope, terms.Sandbox)) {
		l.sandbox.retire(true)
	}
	return ctx.Err() != nil || l.sandbox.retired()
}

// extend keeps the sandbox running past release, until the returned function is called.
func (l *lease) extend() (release func()) {
	if l.sandbox == nil || !l.sandbox.hold() {
		return func() {}
	}
	return sync.OnceFunc(l.sandbox.release)
}

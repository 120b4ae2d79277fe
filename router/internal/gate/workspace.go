package gate

import (
	"context"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/audit"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// Workspace is one call's access to one workspace. It is safe for concurrent use.
type Workspace struct {
	call     *Call
	site     *site
	settings config.Workspace
	scope    policy.Scope
	quiet    bool
}

func (c *Call) enter(ctx context.Context, site *site) (*Workspace, error) {
	if err := site.removed(); err != nil {
		return nil, err
	}
	terms := site.terms.Load()
	scope, err := terms.scope.Get(ctx)
	if err != nil {
		return nil, err
	}
	scope.ReadOnly = scope.ReadOnly || c.caller.ReadOnly
	w := &Workspace{call: c, site: site, settings: terms.Workspace, scope: scope}
	c.visit(site)
	w.warmHistory()
	return w, nil
}

// Root returns the workspace's folder, without links.
func (w *Workspace) Root() string { return w.scope.Root }

// Settings returns the owner's settings for the workspace.
func (w *Workspace) Settings() config.Workspace { return w.settings }

// System returns the operating system that the workspace lives on.
func (w *Workspace) System() policy.System { return w.scope.System }

// ReadOnly reports whether the workspace or the caller's credential is read-only.
func (w *Workspace) ReadOnly() bool { return w.scope.ReadOnly }

func (w *Workspace) absolute(rel string) string { return w.System().Join(w.Root(), "./"+rel) }

// relative is for a path that is known to be in the workspace.
func (w *Workspace) relative(path string) string {
	rel, _ := w.System().Rel(w.Root(), path)
	return rel
}

// Resolve returns where a path that may be read really leads. It need not exist.
func (w *Workspace) Resolve(ctx context.Context, path string) (policy.Path, error) {
	found, err := w.find(ctx, path, policy.Read)
	return found.Path, err
}

// target is a checked path, and what was there when it was checked.
type target struct {
	policy.Path
	execclient.Lookup
	viaLink bool // the path as given ended in a link
}

func (t target) missing() bool { return fault.Is(t.Err, fault.NotFound) }

// find checks a path. Only a refusal is an error; what is wrong with the file
// is left in the target.
func (w *Workspace) find(ctx context.Context, path string, use policy.Use) (target, error) {
	path = w.call.gate.masker.RestoreName(path)
	return w.onFiles(ctx, func(conn *execclient.Conn) (found target, err error) {
		found.Path, err = w.scope.Check(path, use, func(path string) (link *policy.Link, err error) {
			link, found.Lookup, err = conn.FindLink(ctx, path)
			found.viaLink = found.viaLink || link != nil && link.Path == path
			return link, err
		})
		if err == nil && use == policy.Unlink {
			var link *policy.Link
			if link, found.Lookup, err = conn.FindLink(ctx, found.String()); link != nil {
				found.Lookup = execclient.Lookup{IsSymlink: true}
			}
		}
		if !conn.Alive() {
			return found, execclient.ErrLost
		}
		return found, err
	})
}

// guess is find for a path that is taken to hold no link, without looking. What
// follows must refuse links, or be thrown away unless find agrees.
func (w *Workspace) guess(_ context.Context, path string, use policy.Use) (found target, err error) {
	found.Path, err = w.scope.Check(w.call.gate.masker.RestoreName(path), use, noLinks)
	return found, err
}

func noLinks(string) (*policy.Link, error) { return nil, nil } //nolint:nilnil // none is no error

// findExisting is find for a path that must exist.
func (w *Workspace) findExisting(ctx context.Context, path string, use policy.Use) (target, error) {
	found, err := w.find(ctx, path, use)
	switch {
	case err != nil:
		return found, err
	case found.missing():
		return found, w.notFound(ctx, found.Path)
	}
	return found, found.Err
}

// onFiles does work that changes nothing on the server for files, again if that restarts.
func (w *Workspace) onFiles[T any](ctx context.Context, work func(*execclient.Conn) (T, error)) (T, error) {
	return onServer(ctx, w.files, work)
}

func onServer[T any](ctx context.Context, connect func(context.Context) (*execclient.Conn, error), work func(*execclient.Conn) (T, error)) (T, error) {
	return machine.Again(func() (none T, _ error) {
		conn, err := connect(ctx)
		if err != nil {
			return none, err
		}
		return work(conn)
	})
}

// inSandbox is onFiles for the workspace's sandbox.
func (w *Workspace) inSandbox[T any](ctx context.Context, work func(*lease) (T, error)) (T, error) {
	return machine.Again(func() (none T, _ error) {
		l, err := w.confinedToRead(ctx)
		if err != nil {
			return none, err
		}
		defer l.release()
		return work(l)
	})
}

// record notes an action for the audit log. It takes the error by address so
// that it can be deferred.
func (w *Workspace) record(kind, subject string, err *error) {
	if !w.quiet || kind != "read" && kind != "stat" && kind != "list" {
		w.call.record(audit.Action{Kind: kind, Workspace: w.settings.Name, Subject: subject}, *err)
	}
}

// Unrecorded returns the workspace for a tool that reads many files for one
// answer and records that as a whole. Changes are still recorded.
func (w *Workspace) Unrecorded() *Workspace {
	quiet := *w
	quiet.quiet = true
	return &quiet
}

// withSandbox makes a change in the workspace's sandbox.
func (w *Workspace) withSandbox(ctx context.Context, change func(*lease) error) error {
	l, err := w.confined(ctx)
	if err != nil {
		return err
	}
	defer l.release()
	return change(l)
}

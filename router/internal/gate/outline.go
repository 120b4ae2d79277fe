package gate

import (
	"context"

	"codehands/policy"
)

// Sandboxed reports whether inspections run in a sandbox.
func (w *Workspace) Sandboxed(ctx context.Context) (bool, error) {
	return inSandbox(ctx, w, func(l *lease) (bool, error) { return l.sandbox != nil, nil })
}

// HiddenRepository describes the repository that the workspace is a subfolder of, if the sandbox keeps git from seeing it.
type HiddenRepository struct {
	Branch string // if it is known
	Advice string // empty if there is no such repository
}

// HiddenRepository is for when git has found no repository.
func (w *Workspace) HiddenRepository(ctx context.Context) (HiddenRepository, error) {
	return inSandbox(ctx, w, func(l *lease) (hidden HiddenRepository, _ error) {
		if b := l.sandbox; b != nil {
			if hidden.Advice = b.Enclosing.Hidden(w.System(), b.Profile); hidden.Advice != "" {
				hidden.Branch = w.call.Mask(b.EnclosingBranch(ctx))
			}
		}
		return hidden, nil
	})
}

// Hides reports whether a workspace-relative path that an inspection printed
// is one that no tool may show. Only a sandbox keeps an inspection from seeing it.
func (w *Workspace) Hides(rel string) bool {
	if !w.holdsPrivateFolder() {
		return false
	}
	_, refusal := w.scope.Check(w.Root()+"/"+rel, policy.Read, func(string) (*policy.Link, error) { return nil, nil })
	return refusal != nil
}

func (w *Workspace) holdsPrivateFolder() bool {
	for _, private := range w.scope.Private {
		if w.System().Contains(w.Root(), private) {
			return true
		}
	}
	return false
}

package gate

import (
	"context"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// SetExecutable gives a file the right to be run, as far as the umask allows, or takes it away.
func (w *Workspace) SetExecutable(ctx context.Context, path policy.Path, executable bool) (err error) {
	defer w.record("chmod", path.Rel(), &err)
	if w.System() == policy.Windows {
		return fault.New(fault.Unsupported, "Windows has no such mode; record it with git update-index --chmod")
	}
	found, err := w.findExisting(ctx, path.String(), policy.Write)
	if err != nil {
		return err
	}
	change := "a-x"
	if executable {
		change = "+x"
	}
	return w.lockedStep(ctx, []policy.Path{found.Path}, func(ctx context.Context) error {
		return w.withSandbox(ctx, func(l *lease) error { return l.mustRun(ctx, execclient.SystemCommand("chmod", change, found.String())) })
	})
}

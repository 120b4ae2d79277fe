package gate

import (
	"context"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// Executables returns those of the workspace-relative paths that are files which their owner may run.
func (w *Workspace) Executables(ctx context.Context, rels []string) (executable []string, err error) {
	if len(rels) == 0 || w.System() == policy.Windows {
		return nil, nil
	}
	find := []string{"find"}
	for _, rel := range rels {
		find = append(find, w.absolute(rel))
	}
	output, err := w.runReading(ctx, append(find, "-maxdepth", "0", "-type", "f", "-perm", "-100", "-print0")...) // its exit code only says that one has gone
	for _, path := range printedPaths(output) {
		executable = append(executable, w.relative(path))
	}
	return executable, err
}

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

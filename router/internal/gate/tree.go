package gate

import (
	"context"

	"codehands/policy"
	"codehands/policy/fault"
)

// MakeDirectory makes a folder, and reports whether it was missing.
func (w *Workspace) MakeDirectory(ctx context.Context, path string, parents bool) (_ policy.Path, created bool, err error) {
	defer w.record("mkdir", path, &err)
	found, err := w.find(ctx, path, policy.Write)
	switch {
	case err != nil || found.IsDirectory:
		return found.Path, false, err
	case found.Err == nil:
		return found.Path, false, fault.New(fault.AlreadyExists, "%s is a file; choose another name for the folder", found.Path)
	case !found.missing():
		return found.Path, false, found.Err
	}
	err = w.lockedStep(ctx, []policy.Path{found.Path}, func(ctx context.Context) error {
		conn, err := w.files(ctx)
		if err != nil {
			return err
		}
		return conn.CreateDirectory(ctx, found.String(), parents)
	})
	if fault.Is(err, fault.NotFound) {
		err = fault.New(fault.NotFound, "the parent of %s does not exist; pass recursive:true to make it too", found.Path)
	}
	return found.Path, err == nil, err
}

// Remove removes a file, a link but never its target, or a folder. It reports
// whether there was one; with force, a missing one is no error.
func (w *Workspace) Remove(ctx context.Context, path string, recursive, force bool) (_ policy.Path, removed bool, err error) {
	defer w.record("remove", path, &err)
	ctx, cancel := untilDone(ctx)
	defer cancel()
	found, err := w.findExisting(ctx, path, policy.Unlink)
	if force && fault.Is(err, fault.NotFound) {
		return found.Path, false, nil
	} else if err != nil {
		return found.Path, false, err
	}
	err = w.lockedStep(ctx, []policy.Path{found.Path}, func(ctx context.Context) error { return w.unlink(ctx, found, recursive) })
	return found.Path, err == nil, err
}

func (w *Workspace) unlink(ctx context.Context, found target, recursive bool) error {
	if found.IsSymlink || found.IsDirectory && recursive {
		return w.withSandbox(ctx, func(l *lease) error { return l.RemoveTree(ctx, found.String()) })
	}
	conn, err := w.files(ctx)
	if err != nil {
		return err
	}
	return conn.Remove(ctx, found.String())
}

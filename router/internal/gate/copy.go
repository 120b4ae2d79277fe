package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/machine"
)

// Destination is where a copy, move or upload goes. Missing parents are made.
type Destination struct {
	Workspace *Workspace
	Path      string
	Overwrite bool
}

// Copy copies a file, or with recursive a folder, with modes and inner links.
func (w *Workspace) Copy(ctx context.Context, path string, to Destination, recursive bool) (source, destination policy.Path, err error) {
	defer w.record("copy", path+" -> "+to.Path, &err)
	ctx, cancel := untilDone(ctx)
	defer cancel()
	from, err := w.findExisting(ctx, path, policy.Read)
	switch {
	case err != nil:
	case from.IsDirectory && !recursive:
		err = fault.New(fault.InvalidArgument, "%s is a folder; pass recursive:true to copy all it holds", from.Path)
	case !from.IsDirectory && !from.IsFile:
		err = notAFile(from)
	case w.scope.HoldsPrivate(from.Path):
		err = fault.New(policy.ProtectedPath, "%s holds CodeHands' own folder; copy the other files inside it", from.Path)
	default:
		destination, err = w.copy(ctx, from, to)
	}
	return from.Path, destination, err
}

func (w *Workspace) copy(ctx context.Context, from target, to Destination) (policy.Path, error) {
	onto, err := to.find(ctx, from.IsDirectory, policy.Write)
	if err != nil {
		return onto.Path, err
	} else if w.site.host == to.Workspace.site.host && from.Overlaps(onto.Path) && (w.System() != policy.Linux || !differInCaseOnly(from, onto)) {
		return onto.Path, intoItself(from, onto)
	}
	if to.Workspace.site == w.site {
		return onto.Path, to.place(ctx, from.String(), onto, from.IsDirectory, from.Path)
	}
	arrived, discard, err := w.ship(ctx, from, to.Workspace)
	if err != nil {
		return onto.Path, err
	}
	defer discard()
	return onto.Path, to.place(ctx, arrived, onto, from.IsDirectory)
}

func differInCaseOnly(a, b target) bool {
	return a.String() != b.String() && strings.EqualFold(a.String(), b.String())
}

func intoItself(from, onto target) error {
	return fault.New(fault.InvalidArgument, "%s and %s are the same, or one holds the other; choose another destination", from.Path, onto.Path)
}

// find checks the destination, for a source that is or is not a folder.
func (d Destination) find(ctx context.Context, folder bool, use policy.Use) (target, error) {
	onto, err := d.Workspace.find(ctx, d.Path, use)
	if err != nil {
		return onto, err
	}
	return onto, d.accepts(onto, folder)
}

func (d Destination) accepts(onto target, folder bool) error {
	switch {
	case onto.missing():
		return nil
	case onto.Err != nil:
		return onto.Err
	case onto.IsDirectory != folder || !onto.IsDirectory && !onto.IsFile && !onto.IsSymlink:
		return fault.New(fault.AlreadyExists, "%s exists and is not of the source's kind; give the full new path, name included", onto.Path)
	case !d.Overwrite && folder:
		return fault.New(fault.AlreadyExists, "the folder %s exists; give the full new path, name included, or copy with overwrite:true to merge the two", onto.Path)
	case !d.Overwrite:
		return fault.New(fault.AlreadyExists, "%s already exists; choose another name, or pass overwrite:true", onto.Path)
	}
	return nil
}

// change locks and checkpoints the destination and any other paths, and makes
// its parents. It looks again first, as another call may have filled it meanwhile.
func (d Destination) change(ctx context.Context, onto target, alsoLocked, alsoChanged []policy.Path, act func(context.Context, *lease) error) error {
	w := d.Workspace
	changed := append([]policy.Path{onto.Path}, alsoChanged...)
	unlock, err := w.site.host.locks.acquire(ctx, true, append(alsoLocked, changed...)...)
	if err != nil {
		return err
	}
	defer unlock()
	conn, err := w.files(ctx)
	if err != nil {
		return err
	}
	if _, err := conn.Metadata(ctx, onto.String()); onto.missing() && !fault.Is(err, fault.NotFound) && !d.Overwrite {
		return fault.New(fault.AlreadyExists, "%s has just been created; choose another name, or pass overwrite:true", onto.Path)
	}
	return w.step(ctx, changed, func(ctx context.Context) error {
		if err := w.makeParents(ctx, conn, onto.String(), new([]string)); err != nil {
			return err
		}
		return w.withSandbox(ctx, func(l *lease) error { return act(ctx, l) })
	})
}

// place copies source, which the destination's sandbox can read, to onto.
func (d Destination) place(ctx context.Context, source string, onto target, folder bool, locked ...policy.Path) error {
	return d.change(ctx, onto, locked, nil, func(ctx context.Context, l *lease) error {
		if folder && onto.IsDirectory {
			if l.sandbox == nil { // a link in there could lead the copy anywhere
				return fault.New(fault.AlreadyExists, "without a sandbox, a folder cannot be merged into %s; remove that first", onto.Path)
			}
			return l.Copy(ctx, source, onto.String())
		}
		return d.Workspace.copyByRename(ctx, l, source, onto.String())
	})
}

// copyByRename copies beside the destination first, so that a copy that fails
// half way, or onto a hard link to its source, cannot harm the old file.
func (w *Workspace) copyByRename(ctx context.Context, l *lease, source, destination string) error {
	// The name follows from the destination, so that a retry clears what a killed CodeHands left.
	sum := sha256.Sum256([]byte(destination))
	beside := fmt.Sprintf("%s/.codehands-%x", w.System().Parent(destination), sum[:6])
	_ = l.RemoveTree(ctx, beside) // it is rarely there
	err := l.Copy(ctx, source, beside)
	if err == nil {
		err = l.rename(ctx, beside, destination)
	}
	if err != nil { // the sandbox may have died, so this gets its own
		_, _ = machine.Again(func() (any, error) {
			return nil, w.withSandbox(ctx, func(l *lease) error { return l.RemoveTree(ctx, beside) }) // it may never have been made
		})
	}
	return err
}

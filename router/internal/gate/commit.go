package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// finishTimeout bounds the writes of a change, and again putting them back.
const finishTimeout = 45 * time.Second

func (w *Workspace) commit(ctx context.Context, files []*File) error {
	// Writes go before removals, so that moved content is always somewhere.
	var writes, removals []*File
	var paths []policy.Path
	for _, file := range files {
		switch err := CheckSize(file.Path, int64(len(file.New))); {
		case !file.changed() || slices.Contains(paths, file.Path):
			continue
		case err != nil:
			return err
		case file.Exists:
			writes = append(writes, file)
		case file.viaLink:
			return fault.New(fault.InvalidArgument, "a link leads to %s, and deleting or moving it here would take its target; use fs_remove or fs_move on the link", file.Path)
		default:
			removals = append(removals, file)
		}
		paths = append(paths, file.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	ordered := slices.Concat(writes, removals)
	return w.step(ctx, paths, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, finishTimeout)
		defer cancel()
		var made []string
		for i, file := range ordered {
			if err := w.apply(ctx, file, &made); err != nil {
				return w.rollBack(ctx, ordered[:i+1], made, err)
			}
		}
		return nil
	})
}

// step saves what is at paths, which the caller has locked, and then changes them.
func (w *Workspace) step(ctx context.Context, paths []policy.Path, change func(context.Context) error) error {
	done, err := w.checkpoint(ctx, paths...)
	if err != nil {
		return err
	}
	defer done()
	w.countChange()
	ctx, cancel := untilDone(ctx)
	defer cancel()
	return change(ctx)
}

// lockedStep is step for a caller that holds no lock yet.
func (w *Workspace) lockedStep(ctx context.Context, paths []policy.Path, change func(context.Context) error) error {
	unlock, err := w.site.host.locks.acquire(ctx, true, paths...)
	if err != nil {
		return err
	}
	defer unlock()
	return w.step(ctx, paths, change)
}

// apply writes one file, and adds the folders that it had to make to made.
func (w *Workspace) apply(ctx context.Context, file *File, made *[]string) error {
	conn, err := w.files(ctx)
	if err != nil {
		return err
	}
	path := file.Path.String()
	if !file.Exists {
		return conn.Remove(ctx, path)
	}
	moved := file.MovedFrom != nil && file.MovedFrom != file && !file.Existed
	if !moved {
		if err := conn.WriteFile(ctx, path, file.New); !fault.Is(err, fault.NotFound) {
			return err
		}
	}
	if err := w.makeParents(ctx, conn, path, made); err != nil {
		return err
	}
	if moved {
		// Copying is the executor's only way to set a mode.
		if err := w.withSandbox(ctx, func(l *lease) error { return l.Copy(ctx, file.MovedFrom.Path.String(), path) }); err != nil {
			return err
		}
	}
	return conn.WriteFile(ctx, path, file.New)
}

func (w *Workspace) makeParents(ctx context.Context, conn *execclient.Conn, path string, made *[]string) error {
	var missing []string
	for parent := w.System().Parent(path); parent != w.Root(); parent = w.System().Parent(parent) {
		_, err := conn.Metadata(ctx, parent)
		if err == nil {
			break
		} else if !fault.Is(err, fault.NotFound) {
			return err
		}
		missing = append(missing, parent)
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Reverse(missing)
	*made = append(*made, missing...)
	return conn.CreateDirectory(ctx, w.System().Parent(path), true)
}

// rollBack puts back the files that a failed change may have touched.
func (w *Workspace) rollBack(ctx context.Context, files []*File, made []string, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()
	conn, err := w.files(ctx)
	if err == nil {
		for _, file := range slices.Backward(files) {
			err = errors.Join(err, restore(ctx, conn, file))
		}
		for _, dir := range slices.Backward(made) {
			_ = conn.Remove(ctx, dir) // stays if anything else is in it
		}
	}
	if err != nil {
		return fault.New(PartlyApplied, "%v. Putting the files back failed too (%v); restore them with history_undo", cause, err)
	}
	return fmt.Errorf("nothing was changed: %w", cause)
}

// PartlyApplied is the code of a change that failed and could not be rolled back.
const PartlyApplied fault.Code = "PARTLY_APPLIED"

func restore(ctx context.Context, conn *execclient.Conn, file *File) error {
	now, err := conn.ReadFile(ctx, file.Path.String())
	switch absent := fault.Is(err, fault.NotFound) || fault.Is(err, fault.NotADirectory); {
	case file.Existed && err == nil && bytes.Equal(now, file.Old), !file.Existed && absent:
		return nil
	case file.Existed:
		return conn.WriteFile(ctx, file.Path.String(), file.Old)
	}
	return conn.Remove(ctx, file.Path.String())
}

package history

import (
	"context"
	"slices"
)

// writesPerBatch keeps short the time between checking a file and replacing it.
const writesPerBatch = 64

const ownerAccess = 0o700

// apply makes the planned writes, in an order in which each is possible.
func (u *undo) apply(ctx context.Context) error {
	removals := u.where(func(r *restore) bool {
		return r.Kind != Absent && (r.target.kind == Absent || (r.Kind == Folder) != (r.target.kind == Folder))
	})
	slices.Reverse(removals)
	unlocked := func(r *restore) version {
		v := r.target
		if v.kind == Folder {
			v.mode |= ownerAccess
		}
		return v
	}
	locked := u.where(func(r *restore) bool { return r.Kind == Folder && r.Mode&ownerAccess != ownerAccess })
	if err := u.put(ctx, locked, func(r *restore) version { return version{kind: Folder, mode: r.Mode | ownerAccess} }); err != nil {
		return err
	}
	if err := u.put(ctx, removals, func(*restore) version { return version{} }); err != nil {
		return err
	}
	if err := u.noticeAliases(ctx); err != nil {
		return err
	}
	if err := u.put(ctx, u.where(func(r *restore) bool { return r.target.kind != Absent }), unlocked); err != nil {
		return err
	}
	locked = u.where(func(r *restore) bool { return unlocked(r) != r.target })
	slices.Reverse(locked)
	return u.put(ctx, locked, func(r *restore) version { return r.target })
}

// noticeAliases finds the paths that seemed to need nothing but went with a
// removal. Where names ignore case, undoing `mv a A` removes the file that also
// answered to "a".
func (u *undo) noticeAliases(ctx context.Context) error {
	settled := slices.DeleteFunc(slices.Clone(u.restores), func(r *restore) bool {
		return r.skipped || r.pending() || r.Kind == Absent || !r.target.restorable()
	})
	infos, err := u.tree.Stat(ctx, pathsOf(settled))
	for i, info := range infos {
		if info.Kind == Absent {
			settled[i].Info, settled[i].current = info, version{}
		}
	}
	return err
}

func pathsOf(restores []*restore) []string {
	paths := make([]string, len(restores))
	for i, r := range restores {
		paths[i] = r.Path
	}
	return paths
}

// put gives each path a version, unless it has changed since it was planned.
func (u *undo) put(ctx context.Context, restores []*restore, versionOf func(*restore) version) error {
	for batch := range slices.Chunk(restores, writesPerBatch) {
		infos, err := u.tree.Stat(ctx, pathsOf(batch))
		if err != nil {
			return err
		}
		var writes []Write
		var written []*restore
		for i, r := range batch {
			if !sameFile(infos[i], r.Info) {
				u.leave(r, &u.Conflicts, changedSince)
				continue
			}
			v := versionOf(r)
			write := Write{Path: r.Path, Kind: v.kind, Mode: v.mode, Size: v.size}
			if hasContent(v.kind) {
				write.Content = u.blobs.open(v)
			}
			writes, written = append(writes, write), append(written, r)
		}
		failures, err := u.tree.Apply(ctx, writes)
		if err != nil {
			return err
		}
		for i, r := range written {
			if failures[i] != nil {
				u.failed = true
				u.leave(r, &u.Conflicts, "it could not be restored: "+failures[i].Error())
			} else {
				r.Kind = writes[i].Kind
			}
		}
	}
	return nil
}

// sameFile leaves Stamp aside, as replacing one hard link changes that of the
// others.
func sameFile(a, b Info) bool {
	return a.Kind == b.Kind && a.Special == b.Special && (!hasContent(a.Kind) || a.Size == b.Size && a.Written == b.Written)
}

// removeScratch clears away the files that a crash left half assembled.
func (h *History) removeScratch(ctx context.Context, paths []string) error {
	var writes []Write
	seen := map[string]bool{}
	for _, file := range paths {
		if folder, _ := split(file); !seen[folder] {
			seen[folder], writes = true, append(writes, Write{Path: join(folder, scratchName)})
		}
	}
	for batch := range slices.Chunk(writes, writesPerBatch) {
		if _, err := h.tree.Apply(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

package history

import (
	"context"
	"maps"
	"slices"
)

const changedSince = "it has changed since"

// restore is the plan for one path. Info and current are how it is now.
type restore struct {
	Info
	current, target version
	// skipped says that the undo has given up on the path.
	skipped bool
}

func (r *restore) pending() bool { return !r.skipped && !r.current.equal(r.target) }

func (u *undo) pending() []*restore { return u.where(func(*restore) bool { return true }) }

// where returns the pending restores that are wanted.
func (u *undo) where(wanted func(*restore) bool) []*restore {
	return slices.DeleteFunc(slices.Clone(u.restores), func(r *restore) bool { return !r.pending() || !wanted(r) })
}

func (u *undo) leave(r *restore, list *[]Skipped, reason string) {
	r.skipped = true
	*list = append(*list, Skipped{r.Path, reason})
}

// plan decides what each changed path becomes.
func (u *undo) plan(ctx context.Context, changes []change) error {
	byPath := map[string][]change{}
	for _, c := range u.covered(changes) {
		byPath[c.path] = append(byPath[c.path], c)
		for _, folder := range ancestors(c.path) {
			byPath[folder] = slices.Clip(byPath[folder])
		}
	}
	infos, err := u.tree.Stat(ctx, slices.Sorted(maps.Keys(byPath)))
	if err != nil {
		return err
	}
	entries, err := u.read(ctx, infos, u.blobs.measure)
	if err != nil {
		return err
	}
	planned := map[string]*restore{}
	for i, info := range infos {
		r := &restore{Info: info, current: entries[i].version}
		u.restores, planned[r.Path] = append(u.restores, r), r
		u.rewind(r, byPath[r.Path])
		if folder, _ := split(r.Path); r.pending() {
			u.check(r, planned[folder])
		}
	}
	return u.keepOccupiedFolders(ctx, planned)
}

// displaced is what one step removed or overwrote.
type displaced struct {
	contents map[digest]bool
	// unkept says that history has no copy of some of it.
	unkept bool
}

// holdsOnlyCopy reports whether a file that the step added seems to have been
// moved from where history does not see. Undo could not put it back there.
func (d displaced) holdsOnlyCopy(c change) bool {
	switch c.origin {
	case writtenEarlier | bornEarlier:
		return true
	case writtenEarlier:
		return d.unkept // a move between file systems makes a new file
	case bornEarlier:
		return len(d.contents) == 0 // otherwise it may be one of those, renamed and then edited
	}
	return false
}

// covered drops and reports the changes that history cannot take back.
func (u *undo) covered(changes []change) []change {
	bySteps := map[int]*displaced{}
	for _, c := range changes {
		if bySteps[c.step] == nil {
			bySteps[c.step] = &displaced{contents: map[digest]bool{}}
		}
		d := bySteps[c.step]
		if d.unkept = d.unkept || c.before.unknown() && c.after.kind == Absent; hasContent(c.before.kind) {
			d.contents[c.before.sum] = true
		}
	}
	reported := map[string]bool{}
	return slices.DeleteFunc(changes, func(c change) bool {
		var reason string
		d := bySteps[c.step]
		foreign := hasContent(c.after.kind) && !d.contents[c.after.sum]
		switch {
		case c.before.unknown() && c.before.kind == Folder:
			reason = "ignored folders and .git are not kept for commands"
		case !c.before.restorable() || c.after.unknown() && c.before.kind == Absent:
			reason = "its content was not kept: for commands that needs a readable file of at most " + mebibytes(u.limits.FileBytes)
		case foreign && c.before.kind == Absent && d.holdsOnlyCopy(c):
			reason = "it seems to have been moved here from a place that undo does not cover, and may be the only copy; move it back or remove it"
		case foreign && c.origin&writtenEarlier != 0 && u.older == "":
			u.older = c.path
			return false
		default:
			return false
		}
		if !reported[c.path] {
			reported[c.path], u.NotCovered = true, append(u.NotCovered, Skipped{c.path, reason})
		}
		return true
	})
}

// rewind takes back each change of a path, newest first, as far as the path
// still is as that change left it.
func (u *undo) rewind(r *restore, changes []change) {
	r.target = r.current
	conflict, untouched := false, true
	for _, c := range slices.Backward(changes) {
		switch {
		case r.target.equal(c.after) || untouched && c.after.equal(unread(r.Info)):
			if untouched && c.after.at != 0 {
				r.current = c.after
			}
			r.target, untouched = c.before, false
		case r.target.equal(c.before):
			r.target = c.before // the same, with the place of its content
		default:
			conflict = true
		}
	}
	if conflict && r.pending() {
		u.Conflicts = append(u.Conflicts, Skipped{r.Path, "it was changed between the steps, and goes back only as far as that change"})
	} else if conflict {
		u.leave(r, &u.Conflicts, changedSince)
	}
}

// check gives up on a restore that cannot or may not be made. Its parent, nil
// for the root, is already planned.
func (u *undo) check(r, parent *restore) {
	u.mu.Lock()
	busy := u.beingEdited(r.Path)
	u.mu.Unlock()
	if err := u.request.Allow(r.Path); err != nil {
		u.leave(r, &u.NotCovered, err.Error())
		return
	}
	switch {
	case busy:
		u.leave(r, &u.Conflicts, "another call is changing it")
	case r.Special:
		u.leave(r, &u.Conflicts, "a pipe, socket or device is in its place; remove that, then undo this step by its number")
	case r.target.kind != Absent && parent != nil && parent.outcome().kind != Folder:
		u.leave(r, &u.Conflicts, "its folder has been removed or replaced since")
	case hasContent(r.target.kind) && !u.blobs.intact(r.target):
		u.leave(r, &u.NotCovered, "its saved copy is damaged")
	}
}

func (r *restore) outcome() version {
	if r.skipped {
		return r.current
	}
	return r.target
}

// keepOccupiedFolders gives up on removing the folders that would not be empty.
func (u *undo) keepOccupiedFolders(ctx context.Context, planned map[string]*restore) error {
	folders := pathsOf(u.where(func(r *restore) bool { return r.Kind == Folder && r.target.kind != Folder }))
	slices.Reverse(folders)
	for batch := range slices.Chunk(folders, foldersPerBatch) {
		listings, err := u.tree.List(ctx, batch)
		if err != nil {
			return err
		}
		for i, listing := range listings {
			if slices.ContainsFunc(listing.Children, func(child Info) bool {
				return planned[child.Path] == nil || planned[child.Path].outcome().kind != Absent
			}) {
				u.leave(planned[batch[i]], &u.Conflicts, "the folder holds other files: newer, changed or ignored ones")
			}
		}
	}
	return nil
}

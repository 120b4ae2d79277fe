package gate

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// FileChanged refuses to replace a whole file that the caller has not seen as it is.
const FileChanged fault.Code = "FILE_CHANGED"

const (
	// maxReadings is how many of the latest reads are remembered, at least.
	maxReadings = 8192
	maxExtents  = 64
)

// readings remembers what each caller has seen of each file. When recent is
// full it becomes older, and what that held is forgotten.
type readings struct {
	mu            sync.Mutex
	seed          maphash.Seed
	recent, older map[uint64]reading
}

// reading is the parts of one state of a file that a caller knows.
type reading struct {
	fileState
	seen []extent // in order, with gaps between them
}

// fileState tells a file's states apart by content, or by time where the file
// was too large to have in memory.
type fileState struct {
	size, modified int64
	sum            uint64
}

type extent struct{ from, to int64 }

func (r reading) whole() bool {
	return r.size == 0 || len(r.seen) == 1 && r.seen[0].from == 0 && r.seen[0].to >= r.size
}

func (r *reading) add(part extent) {
	parts := append(slices.Clone(r.seen), part)
	slices.SortFunc(parts, func(a, b extent) int { return cmp.Compare(a.from, b.from) })
	r.seen = parts[:1]
	for _, next := range parts[1:] {
		if last := &r.seen[len(r.seen)-1]; next.from <= last.to {
			last.to = max(last.to, next.to)
		} else if len(r.seen) < maxExtents {
			r.seen = append(r.seen, next)
		}
	}
}

func (r *readings) get(key uint64) (reading, bool) {
	if found, known := r.recent[key]; known {
		return found, true
	}
	found, known := r.older[key]
	return found, known
}

// updateReading replaces the caller's reading of a file with what revise makes of it.
func (w *Workspace) updateReading(path policy.Path, revise func(known *reading, exists bool) (keep bool)) {
	r := &w.call.gate.readings
	key := maphash.Comparable(r.seed, [...]string{w.call.callerID, w.settings.Machine, path.String()})
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, exists := r.get(key); revise(&known, exists) {
		if r.recent == nil || len(r.recent) >= maxReadings {
			r.older, r.recent = r.recent, map[uint64]reading{}
		}
		r.recent[key] = known
	}
}

func (w *Workspace) reading(path policy.Path) (found reading, known bool) {
	w.updateReading(path, func(r *reading, exists bool) bool {
		found, known = *r, exists
		return false
	})
	return found, known
}

func (w *Workspace) stateOf(content []byte) fileState {
	return fileState{size: int64(len(content)), sum: maphash.Bytes(w.call.gate.readings.seed, content)}
}

// NoteRead records that the caller was shown a range of a file's bytes.
func (w *Workspace) NoteRead(file *Reader, from, to int64) {
	state := fileState{size: file.Size, modified: file.ModifiedAtMs}
	if file.Size == int64(len(file.whole)) {
		state = w.stateOf(file.whole)
	}
	w.updateReading(file.Path, func(known *reading, _ bool) bool {
		if known.fileState != state {
			*known = reading{fileState: state}
		}
		known.add(extent{from, to})
		return true
	})
}

// CheckOverwrite is called before a file's whole content is replaced. Unless
// forced, it refuses if the caller has read the file, but not all of it as it
// now is. A file that the caller never read is its own choice to replace.
func (w *Workspace) CheckOverwrite(ctx context.Context, file *File, force bool) error {
	known, exists := w.reading(file.Path)
	if !exists || !file.Existed {
		return nil
	}
	now := w.stateOf(file.Old)
	switch {
	case force:
	case known.fileState != now && !w.untouchedSince(ctx, file.Path, known.fileState):
		return fault.New(FileChanged, "%s has changed since you last read it, and replacing it would lose that change; "+
			"change part of it with fs_edit, or read it again first, or pass force:true", file.Path)
	case !known.whole():
		return fault.New(FileChanged, "you have read only part of %s, and replacing it would lose the rest; "+
			"change part of it with fs_edit, or read the rest first, or pass force:true", file.Path)
	}
	w.updateReading(file.Path, func(known *reading, _ bool) bool {
		*known = reading{now, []extent{{0, now.size}}}
		return true
	})
	return nil
}

func (w *Workspace) untouchedSince(ctx context.Context, path policy.Path, state fileState) bool {
	if state.modified == 0 {
		return false
	}
	now, err := w.onFiles(ctx, func(conn *execclient.Conn) (Metadata, error) { return conn.Metadata(ctx, path.String()) })
	return err == nil && state == fileState{size: now.Size, modified: now.ModifiedAtMs}
}

// noteChanged keeps a caller's own edits from making its reading stale.
func (w *Workspace) noteChanged(files []*File) {
	for _, file := range files {
		known, exists := w.reading(file.Path)
		if !exists || !file.changed() || file.Existed && known.fileState != w.stateOf(file.Old) {
			continue
		}
		next := reading{fileState: w.stateOf(file.New)}
		if known.whole() || !file.Existed {
			next.add(extent{0, next.size})
		}
		w.updateReading(file.Path, func(known *reading, _ bool) bool {
			*known = next
			return true
		})
	}
}

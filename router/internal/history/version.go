package history

import (
	"encoding/binary"
	"io/fs"
	"time"
)

// digest is the first half of a SHA-256.
type digest [16]byte

// version is the state of one path. The zero value is an absent path.
type version struct {
	kind Kind
	mode fs.FileMode
	size int64
	sum  digest
	at   location // zero when the content is not kept
}

func (v version) equal(other version) bool {
	return v.kind == other.kind && v.mode == other.mode && v.sum == other.sum
}

func hasContent(kind Kind) bool { return kind == File || kind == Link }

// restorable reports whether all that v stands for is in the store.
func (v version) restorable() bool {
	return v.sum == digest{} || v.at != 0
}

// unread is the version of a path whose content is not kept. A file's stamp
// stands in for its digest, so that a change to it is still noticed.
func unread(info Info) version {
	v := version{kind: info.Kind}
	if info.Kind == File || info.Kind == Folder {
		v.mode = info.Mode
	}
	if hasContent(info.Kind) {
		v.size, v.sum = info.Size, digest{0: 1}
		binary.LittleEndian.PutUint64(v.sum[8:], info.Stamp)
	}
	return v
}

// unknown reports whether v was never read.
func (v version) unknown() bool {
	return binary.LittleEndian.Uint64(v.sum[:]) == 1
}

// withUnknownContent marks a folder whose files were never kept.
func (v version) withUnknownContent() version {
	v.sum = digest{0: 1}
	return v
}

// change is what one step did to one path.
type change struct {
	path          string
	before, after version
	origin        origin
	step          int // which is stored with the list of changes
}

// origin holds the signs that a command got a file's content from somewhere
// else, which may be a folder that history does not see.
type origin uint8

const (
	// writtenEarlier fits a file that was moved, but also one that was unpacked or copied with its times.
	writtenEarlier origin = 1 << iota
	// bornEarlier says that the file itself was there before the command, and has no other name.
	bornEarlier
)

func originOf(info Info, started time.Time) (signs origin) {
	if started.IsZero() {
		return 0
	}
	started = started.Add(-25 * time.Millisecond) // file times lag behind the clock, by up to two of its ticks
	old := info.Age > time.Since(started)
	if old {
		signs |= writtenEarlier
	}
	if !info.Linked && (info.Born == 0 && old || info.Born != 0 && info.Born < started.UnixNano()) {
		signs |= bornEarlier
	}
	return signs
}

// entry is one child of a folder in the checkpoint.
type entry struct {
	name  string
	stamp uint64 // zero when the file must be read to know whether it changed
	version
}

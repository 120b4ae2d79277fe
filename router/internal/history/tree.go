package history

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// Tree is the folder whose history is kept. Paths are relative to it, with
// slashes, and "." is the folder itself. No method follows a link in any part
// of a path: what lies behind one is absent.
type Tree interface {
	// Stat describes each path, in order.
	Stat(ctx context.Context, paths []string) ([]Info, error)
	// List describes the children of each folder, in order.
	List(ctx context.Context, folders []string) ([]Listing, error)
	// Read passes on the bytes of each file, or the target of each link. It
	// skips those that cannot be read or are no longer of that kind.
	Read(ctx context.Context, files []Info, each func(index int, size int64, content io.Reader) error) error
	// Apply makes the writes in order and gives the outcome of each.
	Apply(ctx context.Context, writes []Write) ([]error, error)
}

// Watcher is a Tree that knows what has changed in the folders it has listed.
type Watcher interface {
	// Changed returns the paths touched since the last call. When it cannot
	// be sure of them, known is false and everything must be looked at.
	Changed() (paths []string, known bool)
	// Revision returns a number that grows when a name or an ignore file changes, if none can go unseen.
	Revision() (revision uint64, known bool)
	// TouchedIn shows look the names in a folder that Changed would give, each with
	// whether it may still be there. It fails if the folder or one above it would be among them.
	TouchedIn(folder string, look func(names map[string]bool)) (known bool)
}

// Kind is what a path holds. Pipes, sockets and devices count as Absent.
type Kind uint8

// The kinds, as they are stored.
const (
	Absent Kind = iota
	File
	Link
	Folder
)

func (k Kind) String() string {
	return [...]string{Absent: "absent", File: "file", Link: "link", Folder: "folder"}[k%4]
}

// Info is what a Tree knows of a path without reading it.
type Info struct {
	Path string
	Kind Kind
	Mode fs.FileMode
	Size int64
	// Written is the time of the last write in nanoseconds, and Age how long
	// ago that was, both by the clock of the tree's machine.
	Written int64
	Age     time.Duration
	// Stamp digests the size, times and identity of a file. That of a folder
	// does not follow what is in it.
	Stamp uint64
	// Fresh says that the file changed so recently that another change could
	// fall in the same clock tick and leave Stamp as it is.
	Fresh bool
	// Born is when the file was made, in nanoseconds by this machine's clock, or zero if that is unknown.
	Born int64
	// Linked says that the file has other names too.
	Linked bool
	// Special says that a pipe, socket or device is at an Absent path.
	Special bool
}

// Listing is the content of one folder.
type Listing struct {
	Children []Info
	// Readable is false for a folder that is gone or may not be listed.
	Readable bool
}

// Write puts one path into a given state. Absent removes a file, a link or an
// empty folder; a file or link replaces what is there in one step.
type Write struct {
	Path    string
	Kind    Kind
	Mode    fs.FileMode
	Size    int64
	Content io.Reader
}

// scratchName is where a file is assembled, beside the one it will replace.
const scratchName = ".codehands-undo.tmp"

// Forbidden lists folders that are absent from a tree, however their case is spelled.
type Forbidden []string

func (f Forbidden) holds(path string) bool {
	return slices.ContainsFunc(f, func(folder string) bool { return within(strings.ToLower(path), strings.ToLower(folder)) })
}

// ageOf leans to the recent side where times are coarse: FAT counts in twos of seconds.
func ageOf(moment int64, now time.Time) time.Duration {
	age := time.Duration(now.UnixNano() - moment)
	if moment%int64(time.Second) == 0 {
		age -= 2 * time.Second
	}
	return age
}

func stampOf(values ...int64) uint64 {
	var stamp uint64
	for _, value := range values {
		stamp = (stamp ^ uint64(value)) * 0x9e3779b97f4a7c15
		stamp ^= stamp >> 32
	}
	return stamp
}

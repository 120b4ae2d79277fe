package history

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// Local is a Tree on this machine.
type Local struct {
	root      string
	forbidden Forbidden
	verified  atomic.Uint64 // the identity of the root, once it has been found free of links
	watch     *watcher
}

// status is what the system says of a name.
type status struct {
	kind             Kind
	mode             fs.FileMode
	size             int64
	written, changed int64
	born             int64  // zero where the system gives none
	identity         uint64 // zero where the system gives none
	linked           bool   // it has other names too
}

// NewLocal returns the tree at root, a path without links.
func NewLocal(root string, forbidden Forbidden) *Local {
	return &Local{root: root, forbidden: forbidden, watch: newWatcher(root)}
}

// Close stops watching.
func (l *Local) Close() error { return l.watch.close() }

// Changed implements Watcher.
func (l *Local) Changed() ([]string, bool) { return l.watch.changed() }

// Revision implements Watcher.
func (l *Local) Revision() (uint64, bool) { return l.watch.revision() }

// TouchedIn implements Watcher.
func (l *Local) TouchedIn(folder string, look func(map[string]bool)) bool {
	return l.watch.touchedIn(folder, look)
}

// Stat implements Tree.
func (l *Local) Stat(_ context.Context, paths []string) ([]Info, error) {
	at := &cursor{tree: l}
	defer at.close()
	infos, now := make([]Info, len(paths)), time.Now()
	for i, file := range paths {
		infos[i].Path = file
		folder, name, err := at.parentOf(file)
		var found status
		if err == nil {
			found, err = folder.stat(name)
		}
		if err == nil {
			infos[i] = l.describe(file, found, now)
		} else if !unreachable(err) {
			return nil, err
		}
	}
	return infos, nil
}

// List implements Tree, and watches the folders from then on.
func (l *Local) List(ctx context.Context, folders []string) ([]Listing, error) {
	listings := make([]Listing, len(folders))
	var taken atomic.Int64
	var workers errgroup.Group
	for range min(4, runtime.NumCPU(), len(folders)/16+1) {
		workers.Go(func() error {
			at, buffer := &cursor{tree: l}, make([]byte, 8<<10)
			defer at.close()
			for i := int(taken.Add(1)) - 1; i < len(folders) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				children, err := l.list(at, folders[i], buffer)
				if err != nil && !unreachable(err) {
					return err
				}
				listings[i] = Listing{children, err == nil}
			}
			return ctx.Err()
		})
	}
	return listings, workers.Wait()
}

func (l *Local) list(at *cursor, path string, buffer []byte) ([]Info, error) {
	folder, err := at.open(path)
	if err != nil {
		return nil, err
	}
	l.watch.add(path, folder) // first, so that nothing falls between the listing and the watch
	names, err := folder.names(buffer)
	if err != nil {
		return nil, err
	}
	children, now := make([]Info, 0, len(names)), time.Now()
	for _, name := range names {
		found, err := folder.stat(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if child := join(path, name); found.kind != Absent && !l.forbidden.holds(child) {
			children = append(children, l.describe(child, found, now))
		}
	}
	return children, nil
}

// Read implements Tree.
func (l *Local) Read(ctx context.Context, files []Info, each func(int, int64, io.Reader) error) error {
	at := &cursor{tree: l}
	defer at.close()
	for i, info := range files {
		content, size, err := at.content(info)
		if err == nil {
			err = errors.Join(each(i, size, content), content.Close(), ctx.Err())
		} else if !outOfResources(err) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Apply implements Tree.
func (l *Local) Apply(_ context.Context, writes []Write) ([]error, error) {
	at := &cursor{tree: l}
	defer at.close()
	failures := make([]error, len(writes))
	for i, write := range writes {
		failures[i] = at.write(write)
	}
	return failures, nil
}

func (l *Local) describe(path string, found status, now time.Time) Info {
	if found.kind == Folder {
		return Info{Path: path, Kind: Folder, Mode: found.mode, Stamp: uint64(found.mode)}
	}
	if found.kind == File && found.linked {
		l.watch.addLinked(path)
	}
	tick := 50 * time.Millisecond
	if found.changed%int64(10*time.Millisecond) == 0 {
		tick = 3 * time.Second // a file system with coarse times
	}
	return Info{
		Path: path, Kind: found.kind, Mode: found.mode, Size: found.size, Born: found.born, Linked: found.linked, Special: found.kind == Absent,
		Written: found.written, Age: ageOf(found.written, now),
		Stamp: stampOf(found.size, found.written, found.changed, int64(found.identity), int64(found.mode)),
		Fresh: time.Duration(now.UnixNano()-found.changed) < tick,
	}
}

// unreachable tells a path that is not there for us from a failure to look.
func unreachable(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

func outOfResources(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

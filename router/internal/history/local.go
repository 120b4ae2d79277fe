package history

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// Local is a Tree on this machine.
type Local struct {
	root      string
	forbidden []fs.FileInfo
	verified  atomic.Pointer[fs.FileInfo]
	watch     *watcher
}

// NewLocal returns the tree at root, a path without links. The forbidden
// folders are absent from it, under any name.
func NewLocal(root string, forbidden ...string) *Local {
	l := &Local{root: root, watch: newWatcher(root)}
	for _, folder := range forbidden {
		if info, err := os.Stat(folder); err == nil {
			l.forbidden = append(l.forbidden, info)
		}
	}
	return l
}

// Close stops watching.
func (l *Local) Close() error { return l.watch.close() }

// Changed implements Watcher.
func (l *Local) Changed() ([]string, bool) { return l.watch.changed() }

// Stat implements Tree.
func (l *Local) Stat(_ context.Context, paths []string) ([]Info, error) {
	at := &cursor{tree: l}
	defer at.close()
	infos, now := make([]Info, len(paths)), time.Now()
	for i, file := range paths {
		infos[i].Path = file
		folder, name, err := at.parentOf(file)
		var found fs.FileInfo
		if err == nil {
			found, err = folder.Lstat(name)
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
	share := max(16, len(folders)/min(4, runtime.GOMAXPROCS(0))+1)
	var workers errgroup.Group
	for first := 0; first < len(folders); first += share {
		workers.Go(func() error {
			at := &cursor{tree: l}
			defer at.close()
			for i := first; i < min(first+share, len(folders)) && ctx.Err() == nil; i++ {
				children, err := l.list(at, folders[i])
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

func (l *Local) list(at *cursor, path string) ([]Info, error) {
	folder, err := at.open(path)
	if err != nil {
		return nil, err
	}
	file, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l.watch.add(path, file) // first, so that nothing falls between the listing and the watch
	now := time.Now()
	found, err := file.Readdir(-1)
	children := make([]Info, 0, len(found))
	for _, child := range found {
		if info := l.describe(join(path, child.Name()), child, now); info.Kind != Absent {
			children = append(children, info)
		}
	}
	return children, err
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
		folder, name, err := at.parentOf(write.Path)
		switch {
		case err != nil:
		case write.Kind == Absent:
			err = folder.Remove(name)
		case write.Kind == Folder:
			if err = folder.Mkdir(name, ownerAccess); err == nil || errors.Is(err, fs.ErrExist) {
				err = at.chmodFolder(write)
			}
		default:
			err = replace(folder, name, write)
		}
		failures[i] = err
	}
	return failures, nil
}

func replace(folder *os.Root, name string, write Write) (err error) {
	_ = folder.Remove(scratchName) // left by a crash, if it is there at all
	if write.Kind == Link {
		var target []byte
		if target, err = io.ReadAll(write.Content); err == nil {
			err = folder.Symlink(string(target), scratchName)
		}
	} else {
		var file *os.File
		if file, err = folder.OpenFile(scratchName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_, err = io.Copy(file, write.Content)
			err = errors.Join(err, file.Chmod(write.Mode), file.Close())
		}
	}
	if err == nil {
		err = folder.Rename(scratchName, name)
	}
	if err != nil {
		_ = folder.Remove(scratchName)
	}
	return err
}

func (l *Local) describe(path string, found fs.FileInfo, now time.Time) Info {
	info := Info{Path: path, Mode: found.Mode() & keptModeBits, Size: found.Size(), Written: found.ModTime().UnixNano()}
	switch typeOf(found) {
	case 0:
		info.Kind = File
	case fs.ModeSymlink:
		info.Kind = Link
	case fs.ModeDir:
		if !l.isForbidden(found) {
			info.Kind = Folder
		}
	}
	identity, changed, links := systemStat(found)
	if info.Kind == File && links > 1 {
		l.watch.addLinked(path)
	}
	tick := 50 * time.Millisecond
	if changed%int64(10*time.Millisecond) == 0 {
		tick = 3 * time.Second // a file system with coarse times
	}
	info.Age = now.Sub(found.ModTime())
	info.Stamp = stampOf(info.Size, info.Written, changed, identity, int64(info.Mode))
	info.Fresh = now.Sub(time.Unix(0, changed)) < tick
	return info
}

// typeOf overlooks ModeIrregular, which Windows sets on files in cloud folders.
func typeOf(info fs.FileInfo) fs.FileMode { return info.Mode().Type() &^ fs.ModeIrregular }

func (l *Local) isForbidden(folder fs.FileInfo) bool {
	return slices.ContainsFunc(l.forbidden, func(forbidden fs.FileInfo) bool { return os.SameFile(forbidden, folder) })
}

// unreachable tells a path that is not there for us from a failure to look.
func unreachable(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

func outOfResources(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

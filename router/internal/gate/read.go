package gate

import (
	"bytes"
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// wholeReadBytes is the size up to which one call beats reading in blocks.
const wholeReadBytes = 512 << 10

// Metadata describes a file or folder.
type Metadata = execclient.Metadata

// Entry is one name in a folder. A link looks like its target.
type Entry = execclient.Entry

// Stat describes what path leads to, and returns where that is. A link whose
// target is missing is marked IsSymlink and nothing else.
func (w *Workspace) Stat(ctx context.Context, path string) (_ policy.Path, _ Metadata, err error) {
	defer w.record("stat", path, &err)
	found, err := w.findExisting(ctx, path, policy.Read)
	if found.IsSymlink = found.viaLink; found.viaLink && fault.Is(err, fault.NotFound) {
		err = nil
	}
	return found.Path, found.Metadata, err
}

// Reader is an open regular file. It must be closed.
type Reader struct {
	io.ReaderAt
	Path policy.Path
	Metadata
	close func()
}

// Close lets changes to the file go on.
func (r *Reader) Close() { r.close() }

// Open opens a regular file of any size. Reads end with ctx.
func (w *Workspace) Open(ctx context.Context, path string) (_ *Reader, err error) {
	defer w.record("read", path, &err)
	found, err := w.findExisting(ctx, path, policy.Read)
	if err != nil {
		return nil, err
	} else if !found.IsFile {
		return nil, notAFile(found)
	}
	unlock, err := w.site.host.locks.acquire(ctx, false, found.Path)
	if err != nil {
		return nil, err
	}
	if found.Size > wholeReadBytes {
		return w.openLarge(ctx, found, unlock)
	}
	defer unlock()
	content, err := onShared(ctx, w, func(conn *execclient.Conn) ([]byte, error) { return conn.ReadFile(ctx, found.String()) })
	if err != nil {
		return nil, err
	}
	found.Size = int64(len(content))
	w.site.small.note(found.Path, len(content))
	return &Reader{ReaderAt: bytes.NewReader(content), Path: found.Path, Metadata: found.Metadata, close: func() {}}, nil
}

// openLarge opens in the sandbox, since opening follows links.
func (w *Workspace) openLarge(ctx context.Context, found target, unlock func()) (*Reader, error) {
	reader, err := inSandbox(ctx, w, func(l *lease) (*Reader, error) {
		metadata, err := onShared(ctx, w, func(conn *execclient.Conn) (Metadata, error) {
			return conn.Metadata(ctx, found.String()) // its size may have changed before the lock
		})
		if err != nil {
			return nil, err
		}
		handle, err := l.Open(ctx, found.String())
		if err != nil {
			return nil, err
		}
		release := l.extend()
		return &Reader{ReaderAt: handleReader{ctx, handle}, Path: found.Path, Metadata: metadata, close: func() {
			_ = handle.Close() // nothing was written
			release()
			unlock()
		}}, nil
	})
	if err != nil {
		unlock()
	}
	return reader, err
}

type handleReader struct {
	ctx    context.Context
	handle *execclient.Handle
}

func (r handleReader) ReadAt(into []byte, offset int64) (int, error) {
	return r.handle.ReadAt(r.ctx, into, offset)
}

func notAFile(found target) error {
	if found.IsDirectory {
		return fault.New(fault.NotAFile, "%s is a folder; list it with fs_readDirectory, or name a file in it", found.Path)
	}
	return fault.New(fault.NotAFile, "%s is a pipe, socket or device; name a regular file", found.Path)
}

// List returns a folder's entries, sorted by name.
func (w *Workspace) List(ctx context.Context, path string) (_ policy.Path, _ []Entry, err error) {
	defer w.record("list", path, &err)
	// The check and the listing go to different servers, so they need not take turns.
	var early []Entry
	var listing errgroup.Group
	guessed, unfit := w.guess(ctx, path, policy.Read)
	if _, warm := w.site.warm.Known(); warm && unfit == nil {
		listing.Go(func() (err error) {
			early, err = w.entries(ctx, guessed.String())
			return err
		})
	}
	found, err := w.findExisting(ctx, path, policy.Read)
	if listing.Wait() == nil && early != nil && err == nil && found.Path == guessed.Path {
		listings := map[string][]Entry{found.String(): early}
		err = w.addLostLinks(ctx, listings)
		return found.Path, listings[found.String()], err
	}
	if err != nil {
		return found.Path, nil, err
	} else if !found.IsDirectory {
		return found.Path, nil, fault.New(fault.NotADirectory, "%s is not a folder; read it with fs_readFile", found.Path)
	}
	entries, err := w.entriesWithLinks(ctx, found.String())
	return found.Path, entries, err
}

func (w *Workspace) entries(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := inSandbox(ctx, w, func(l *lease) ([]Entry, error) { return l.ReadDirectory(ctx, dir) })
	slices.SortFunc(entries, byName)
	return entries, err
}

// StatEntries describes some of a listed folder's entries, a link by its
// target. One that has gone is left zero.
func (w *Workspace) StatEntries(ctx context.Context, dir policy.Path, entries []Entry) ([]Metadata, error) {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = dir.String() + "/" + entry.Name
	}
	lookups, err := inSandbox(ctx, w, func(l *lease) ([]execclient.Lookup, error) { return l.MetadataBatch(ctx, paths, true) })
	described := make([]Metadata, len(lookups))
	for i, lookup := range lookups {
		described[i] = lookup.Metadata
	}
	return described, err
}

package gate

import (
	"bytes"
	"context"
	"io"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// wholeReadBytes is the size up to which one call beats reading in blocks.
const wholeReadBytes = 512 << 10

// Metadata describes a file or folder.
type Metadata = execclient.Metadata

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
	whole []byte
	close func()
}

// Whole returns the content if it is in memory, and else nil. It must not be changed.
func (r *Reader) Whole() []byte { return r.whole }

// Close lets changes to the file go on.
func (r *Reader) Close() { r.close() }

// Open opens a regular file of any size. Reads end with ctx. A small file's
// ModifiedAtMs may be the present instead.
func (w *Workspace) Open(ctx context.Context, path string) (_ *Reader, err error) {
	defer w.record("read", path, &err)
	if reader := w.openKnown(ctx, path); reader != nil {
		return reader, nil
	}
	return w.findAndOpen(ctx, path)
}

// openKnown spares the look-up of a file that the checkpoint knows. It leaves every failure to findAndOpen.
func (w *Workspace) openKnown(ctx context.Context, path string) *Reader {
	found, err := w.guess(ctx, path, policy.Read)
	if err != nil {
		return nil
	}
	size, known := w.knownSize(found.Path)
	if !known {
		return nil
	}
	found.Metadata = Metadata{IsFile: true, Size: size, ModifiedAtMs: time.Now().UnixMilli()}
	reader, _ := w.openFound(ctx, found)
	return reader
}

func (w *Workspace) findAndOpen(ctx context.Context, path string) (*Reader, error) {
	found, err := w.findExisting(ctx, path, policy.Read)
	if err != nil {
		return nil, err
	} else if !found.IsFile {
		return nil, notAFile(found)
	}
	return w.openFound(ctx, found)
}

func (w *Workspace) openFound(ctx context.Context, found target) (*Reader, error) {
	unlock, err := w.site.host.locks.acquire(ctx, false, found.Path)
	if err != nil {
		return nil, err
	}
	if found.Size > wholeReadBytes {
		return w.openLarge(ctx, found, unlock)
	}
	defer unlock()
	content, err := w.onFiles(ctx, func(conn *execclient.Conn) ([]byte, error) { return conn.ReadFile(ctx, found.String()) })
	if err != nil {
		return nil, err
	}
	found.Size = int64(len(content))
	return &Reader{ReaderAt: bytes.NewReader(content), Path: found.Path, Metadata: found.Metadata, whole: content, close: func() {}}, nil
}

// openLarge opens in the sandbox, since opening follows links.
func (w *Workspace) openLarge(ctx context.Context, found target, unlock func()) (*Reader, error) {
	reader, err := w.inSandbox(ctx, func(l *lease) (*Reader, error) {
		var err error
		found.Metadata, err = w.onFiles(ctx, func(conn *execclient.Conn) (Metadata, error) {
			return conn.Metadata(ctx, found.String()) // it may have changed before the lock
		})
		if err != nil {
			return nil, err
		} else if !found.IsFile {
			return nil, notAFile(found)
		}
		handle, err := l.Open(ctx, found.String())
		if err != nil {
			return nil, err
		}
		release := l.extend()
		return &Reader{ReaderAt: handleReader{ctx, handle}, Path: found.Path, Metadata: found.Metadata, close: func() {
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

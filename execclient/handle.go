package execclient

import (
	"context"
	"io"
	"strconv"
	"time"
)

const (
	blockBytes   = 256 << 10 // the server allows 1 MiB, but each block is held several times over
	closeTimeout = 5 * time.Second
)

// Handle is an open file, read and written in blocks. Opening always follows
// links, so it belongs in a sandbox.
type Handle struct {
	conn     *Conn
	id, path string
}

// Open opens a file for reading.
func (c *Conn) Open(ctx context.Context, path string) (*Handle, error) {
	return c.open(ctx, path, "read")
}

// Create opens a file for writing, emptying it at once.
func (c *Conn) Create(ctx context.Context, path string) (*Handle, error) {
	return c.open(ctx, path, "replace")
}

type handleParams struct {
	ID     string  `json:"handleId"`
	Path   fileURI `json:"path,omitzero"`
	Mode   string  `json:"mode,omitzero"`
	Offset *int64  `json:"offset,omitzero"`
	Length int     `json:"len,omitzero"`
	Chunk  []byte  `json:"chunk,omitzero"`
}

func (c *Conn) open(ctx context.Context, path, mode string) (*Handle, error) {
	h := &Handle{conn: c, id: strconv.FormatUint(c.lastID.Add(1), 10), path: path}
	params := handleParams{ID: h.id, Path: fileURI(path), Mode: mode}
	if err := c.acquire(ctx, "fs/open", params, nil, func() { _ = h.Close() }); err != nil {
		return nil, explain(err, path)
	}
	return h, nil
}

// ReadAt is io.ReaderAt with a context.
func (h *Handle) ReadAt(ctx context.Context, into []byte, offset int64) (int, error) {
	for done := 0; done < len(into); {
		params := handleParams{ID: h.id, Offset: new(offset + int64(done)), Length: min(len(into)-done, blockBytes)}
		var result struct {
			Chunk []byte `json:"chunk"`
		}
		if err := h.conn.call(ctx, "fs/readBlock", params, &result); err != nil {
			return done, explain(err, h.path)
		}
		done += copy(into[done:], result.Chunk)
		if len(result.Chunk) < params.Length {
			return done, io.EOF
		}
	}
	return len(into), nil
}

// WriteFrom writes all of from at the start of the file, and returns its length.
func (h *Handle) WriteFrom(ctx context.Context, from io.Reader) (int64, error) {
	return io.CopyBuffer(&blockWriter{ctx: ctx, handle: h}, struct{ io.Reader }{from}, make([]byte, blockBytes))
}

type blockWriter struct {
	ctx    context.Context
	handle *Handle
	offset int64
}

func (w *blockWriter) Write(block []byte) (int, error) {
	params := handleParams{ID: w.handle.id, Offset: new(w.offset), Chunk: block}
	if err := w.handle.conn.call(w.ctx, "fs/writeBlock", params, nil); err != nil {
		return 0, explain(err, w.handle.path)
	}
	w.offset += int64(len(block))
	return len(block), nil
}

// Close frees the handle, of which a server has 128.
func (h *Handle) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return explain(h.conn.call(ctx, "fs/close", handleParams{ID: h.id}, nil), h.path)
}

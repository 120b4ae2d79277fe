package gate

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"codehands/execclient"
	"codehands/policy/fault"
	"codehands/router/internal/secrets"
	"codehands/router/state"
)

const (
	maxDownloadBytes = 1 << 30
	downloadsFolder  = "downloads"
	// countingTime is how long a body of no stated length is read past what can be shown.
	countingTime = 2 * time.Second
)

var (
	errDownloadTooLarge = fault.New(fault.TooLarge, "saveAs takes up to 1 GB, so nothing was saved; fetch this with curl in process_run")
	errEndlessBody      = fault.New(fault.TooLarge, "the body states no length and did not end, so the connection was closed and body holds its start; "+
		"use saveAs for a large file, or curl with process_start for a stream")
)

// httpBody receives a body: its start in memory and, for a download, all of it
// in a file of the router's. It cannot go straight to the workspace, since the
// executor stands still while a chunk is being received.
type httpBody struct {
	shown        int
	file         *os.File
	full, failed chan struct{}

	mu    sync.Mutex
	start []byte
	size  int64
	err   error
}

func newHTTPBody(request HTTPRequest, dir state.Dir) (body *httpBody, err error) {
	body = &httpBody{shown: request.MaxBytes, full: make(chan struct{}), failed: make(chan struct{})}
	if request.SaveAs != "" {
		if err = os.MkdirAll(dir.Path(downloadsFolder), state.DirMode); err == nil {
			body.file, err = os.CreateTemp(dir.Path(downloadsFolder), "")
		}
		if err == nil {
			_ = os.Remove(body.file.Name()) // so that a crash leaves nothing, where the system allows
		}
	}
	return body, err
}

func (b *httpBody) discard() {
	if b.file != nil {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name())
	}
}

func (b *httpBody) write(chunk []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size += int64(len(chunk))
	if room := b.shown + secrets.Margin - len(b.start); room > 0 {
		if b.start = append(b.start, chunk[:min(room, len(chunk))]...); len(chunk) >= room {
			close(b.full)
		}
	}
	if b.file == nil || b.err != nil {
		return
	}
	if b.size > maxDownloadBytes {
		b.err = errDownloadTooLarge
	} else if _, err := b.file.Write(chunk); err != nil {
		b.err = fault.New(execclient.DiskFull, "the download could not be stored (%v); free some space and call again", err)
	}
	if b.err != nil {
		close(b.failed)
	}
}

func (b *httpBody) arrived() (start []byte, size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.start, b.size
}

// await waits for as much of the body as is wanted, and reports whether that was all of it.
func (b *httpBody) await(ctx context.Context, response *execclient.HTTPResponse, saving, sized bool) (whole bool, err error) {
	full := b.full
	if saving {
		full = nil
	}
	var counted <-chan time.Time
	for {
		select {
		case <-full:
			if sized {
				return false, nil
			}
			full, counted = nil, time.After(countingTime)
		case <-counted:
			return false, errEndlessBody
		case <-b.failed:
			return false, b.err
		case <-ctx.Done():
			return false, ctx.Err()
		case <-response.Done():
			if b.err != nil {
				return false, b.err
			} else if err := response.Err(); err != nil {
				return false, fmt.Errorf("the body broke off: %w", err)
			}
			return true, nil
		}
	}
}

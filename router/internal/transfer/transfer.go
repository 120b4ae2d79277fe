// Package transfer moves one file in or out through a one-time URL, so that its
// bytes never pass through a model. The URL is the only credential.
package transfer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"codehands/policy/fault"
)

const (
	// Path is followed by a ticket in its URL.
	Path = "/transfer/"
	// MaxBytes is the size of the largest file.
	MaxBytes = 1 << 30

	lifetime     = 5 * time.Minute
	maxTickets   = 256
	stallTimeout = time.Minute
)

// Ticket is the right to one transfer. Exactly one of its functions is set, and
// must check again that the transfer is allowed.
type Ticket struct {
	// Download calls begin once, and writes the file to what that returns.
	Download func(ctx context.Context, begin func(name string, size int64) io.Writer) error
	// Upload stores body, and returns a line for the sender.
	Upload func(ctx context.Context, body io.Reader) (string, error)

	expires time.Time
}

// Desk issues tickets and serves their URLs. Its zero value is ready.
type Desk struct {
	mu      sync.Mutex
	tickets map[[sha256.Size]byte]Ticket // by hash, so that the time of a lookup tells nothing
}

// Issue returns the path of a new ticket's URL, and when it expires.
func (d *Desk) Issue(ticket Ticket) (string, time.Time, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tickets == nil {
		d.tickets = map[[sha256.Size]byte]Ticket{}
	}
	maps.DeleteFunc(d.tickets, func(_ [sha256.Size]byte, old Ticket) bool { return time.Now().After(old.expires) })
	if len(d.tickets) >= maxTickets {
		return "", time.Time{}, fault.New(fault.LimitReached, "%d transfer URLs are unused; use some, or wait up to 5 minutes for them to expire", maxTickets)
	}
	path := Path + rand.Text()
	ticket.expires = time.Now().Add(lifetime)
	d.tickets[sha256.Sum256([]byte(path))] = ticket
	return path, ticket.expires.UTC().Truncate(time.Second), nil
}

type refusal struct {
	status int
	reason string
}

// redeem uses a ticket up, unless the request is one that could not have used it.
func (d *Desk) redeem(r *http.Request) (Ticket, refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := sha256.Sum256([]byte(r.URL.Path))
	ticket, found := d.tickets[key]
	switch {
	case !found || time.Now().After(ticket.expires):
		return Ticket{}, refusal{http.StatusNotFound, "This URL was used, has expired or never existed; ask for a new one."}
	case ticket.Download != nil && r.Method != http.MethodGet:
		return Ticket{}, refusal{http.StatusMethodNotAllowed, "This URL is for a download; fetch it with GET."}
	case ticket.Upload != nil && r.Method != http.MethodPut && r.Method != http.MethodPost:
		return Ticket{}, refusal{http.StatusMethodNotAllowed, "This URL is for an upload; send the file with: curl -T FILE URL"}
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") || r.Header.Get("Content-Encoding") != "":
		return Ticket{}, refusal{http.StatusUnsupportedMediaType, "Send the file's bytes as they are, not as a form: curl -T FILE URL"}
	case r.ContentLength > MaxBytes:
		return Ticket{}, refusal{http.StatusRequestEntityTooLarge, ErrTooLarge().Error()}
	}
	delete(d.tickets, key)
	return ticket, refusal{}
}

// ErrTooLarge describes a file over MaxBytes.
func ErrTooLarge() error {
	return fault.New(fault.TooLarge, "the file is over the %d GB that one transfer takes; compress or split it", MaxBytes>>30)
}

func (d *Desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("Content-Type", "text/plain; charset=utf-8")
	switch ticket, refused := d.redeem(r); {
	case refused.status != 0:
		http.Error(w, refused.reason, refused.status)
	case ticket.Download != nil:
		download(w, r, ticket)
	default:
		upload(w, r, ticket)
	}
}

func download(w http.ResponseWriter, r *http.Request, ticket Ticket) {
	begun := false
	err := ticket.Download(r.Context(), func(name string, size int64) io.Writer {
		begun = true
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		return moving{writer: w}
	})
	switch {
	case err != nil && begun:
		panic(http.ErrAbortHandler) // the receiver must not take part of a file for all of it
	case err != nil:
		fail(w, err)
	}
}

func upload(w http.ResponseWriter, r *http.Request, ticket Ticket) {
	receipt, err := ticket.Upload(r.Context(), moving{w, http.MaxBytesReader(w, r.Body, MaxBytes)})
	if err != nil {
		fail(w, err)
		return
	}
	fmt.Fprintln(moving{writer: w}, receipt)
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusForbidden
	switch fault.From(err).Code {
	case fault.TooLarge:
		status = http.StatusRequestEntityTooLarge
	case fault.AlreadyExists:
		status = http.StatusConflict
	case fault.Failed, fault.Timeout, fault.ExecutorRestarted:
		status = http.StatusInternalServerError
	}
	http.Error(w, err.Error(), status)
}

// moving lets a transfer take any time, as long as it does not stall.
type moving struct {
	writer http.ResponseWriter
	body   io.Reader
}

func (m moving) Write(block []byte) (int, error) {
	_ = http.NewResponseController(m.writer).SetWriteDeadline(time.Now().Add(stallTimeout)) // not every writer has one
	return m.writer.Write(block)
}

func (m moving) Read(into []byte) (int, error) {
	control := http.NewResponseController(m.writer)
	_ = control.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := m.body.Read(into)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		err = ErrTooLarge()
	case errors.Is(err, io.EOF):
		_ = control.SetReadDeadline(time.Time{}) // or it would cancel the work that follows
	case err != nil:
		err = fault.New(fault.Failed, "the upload was cut short (%v) and nothing was changed; ask for a new URL and send it again", err)
	}
	return n, err
}

// Package repo answers questions about a folder of a workspace with git and
// ripgrep: what is in it, where a text occurs and what has changed.
//
// Both run in the workspace's sandbox, and their output reaches us through two
// exec-servers, so every query asks for as little of it as it can. Everything
// that comes out of a file is masked before it is cut.
package repo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/secrets"
	"codehands/router/internal/window"
)

const (
	// MaxPage is more items than any response has room for.
	MaxPage = 2500
	// maxRecordBytes bounds one line of a program's output.
	maxRecordBytes = 1 << 20
)

// Query is what all questions have in common: a place, and a page of the answer.
type Query struct {
	Workspace      *gate.Workspace
	Path           policy.Path
	Metadata       gate.Metadata // of Path
	IncludeIgnored bool
	Offset, Limit  int
	Claim          window.Claim
	Cache          *Cache

	masker func() *secrets.Masker // asked for once, since that may look at every .env file
}

// NewQuery returns a query about a folder or a regular file.
func NewQuery(ctx context.Context, workspace *gate.Workspace, path string, claim window.Claim) (Query, error) {
	workspace = workspace.Unrecorded() // the caller records the query, not each file that it reads
	checked, metadata, err := workspace.Stat(ctx, path)
	if err == nil && !metadata.IsDirectory && !metadata.IsFile {
		err = fault.New(fault.NotAFile, "%s is a pipe, a device or a broken link; name a folder or a regular file", checked)
	}
	return Query{Workspace: workspace, Path: checked, Metadata: metadata, Claim: claim, Cache: new(Cache), masker: sync.OnceValue(workspace.Masker)}, err
}

// Page says how much of a list a result holds.
type Page struct {
	Total      int
	NextOffset int      // 0 on the last page
	Notes      []string // what was left out
}

func (p *Page) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// part returns the items that the query asks for.
func (q Query) part[E any](all []E) []E {
	rest := all[min(q.Offset, len(all)):]
	return rest[:min(q.Limit, len(rest))]
}

// fit cuts a part of a list of total items to the room in the response, and returns the offset of the rest.
func (q Query) fit[E any](items []E, total int, weigh func(E) int) (shown []E, next int) {
	shown, _ = window.List(items, 0, q.Claim, weigh)
	if len(shown) == 0 {
		return []E{}, 0
	}
	if q.Offset+len(shown) < total {
		next = q.Offset + len(shown)
	}
	return shown, next
}

// budget divides one claim among several lists, in the order that they ask.
type budget struct{ left int }

// take returns a claim that gets at most one of so many equal parts of what is left.
func (b *budget) take(parts int) window.Claim {
	return func(want int) int {
		granted := min(want, b.left/parts)
		b.left -= granted
		return granted
	}
}

func weighAll[E any](items []E, weigh func(E) int) (sum int) {
	for _, item := range items {
		sum += weigh(item)
	}
	return sum
}

func (q Query) absolute(rel string) string { return q.Workspace.Root() + "/" + rel }

// read returns a whole file, or false if it is larger than limit, gone, or not ours to read.
func (q Query) read(ctx context.Context, rel string, limit int64) ([]byte, bool) {
	file, err := q.Workspace.Open(ctx, q.absolute(rel))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	if file.Size > limit {
		return nil, false
	}
	raw := make([]byte, file.Size)
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size), raw)
	return raw, err == nil
}

func (q Query) requireFolder() error {
	if q.Metadata.IsDirectory {
		return nil
	}
	return fault.New(fault.NotADirectory, "%s is not a folder; name one, or read it with fs_readFile", q.Path)
}

// records is a writer that hands on each record, without its terminator. The
// bytes are only good during the call.
type records struct {
	terminator byte
	visit      func(record []byte) error
	partial    []byte
}

func (r *records) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		end := bytes.IndexByte(rest, r.terminator)
		if end < 0 {
			r.partial = append(r.partial, rest[:min(len(rest), max(maxRecordBytes-len(r.partial), 0))]...)
			break
		}
		record := rest[:end]
		if len(r.partial) > 0 {
			record = append(r.partial, record...)
			r.partial = record[:0]
		}
		if err := r.visit(record); err != nil {
			return 0, err
		}
		rest = rest[end+1:]
	}
	return len(chunk), nil
}

// each returns a writer that calls visit for each record.
func each(terminator byte, visit func(record []byte)) *records {
	return &records{terminator: terminator, visit: func(record []byte) error {
		visit(record)
		return nil
	}}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

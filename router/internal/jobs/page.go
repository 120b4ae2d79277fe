package jobs

import (
	"bytes"
	"context"
	"slices"

	"codehands/router/internal/regex"
)

// ChunkOverhead is about what a chunk's other fields add to a result.
const ChunkOverhead = 48

// Chunk is some output of one stream. Seq is the place at its end.
type Chunk struct {
	Seq    int64  `json:"seq"`
	Stream string `json:"stream"`
	Text   string `json:"text"`
}

// Query chooses output.
type Query struct {
	AfterSeq  int64
	MaxBytes  int
	Grep      *regex.Pattern // only the lines that match
	TailLines int            // only the last lines
}

// Page is the answer to a Query.
type Page struct {
	State
	Chunks       []Chunk
	NextAfterSeq int64
	More         bool // output follows NextAfterSeq already
}

// Read returns a page of output. It consumes nothing. A search that ctx cuts
// short returns what it has found, with More set.
func (r Reader) Read(ctx context.Context, query Query) Page {
	view := r.look()
	end := view.order.end().seq()
	page := Page{State: view.State, Chunks: []Chunk{}, NextAfterSeq: min(query.AfterSeq, end)}
	pieces := view.order.after(page.NextAfterSeq)
	switch {
	case query.Grep != nil:
		r.grep(ctx, &page, pieces, query)
	case query.TailLines > 0:
		r.fill(&page, view.order.after(r.tailStart(pieces, query, end)), query.MaxBytes)
	default:
		r.fill(&page, pieces, query.MaxBytes)
	}
	page.More = page.NextAfterSeq < end
	return page
}

// End is the seq after all output so far.
func (r Reader) End() int64 { return r.look().order.end().seq() }

func (r Reader) chunk(p piece, w window, text []byte) Chunk {
	chunk := Chunk{Seq: p.seqAt(w.to), Stream: p.stream.String(), Text: string(text)}
	if r.TTY {
		chunk.Stream = "pty"
	}
	return chunk
}

func (r Reader) fill(page *Page, pieces []piece, room int) {
	for _, piece := range pieces {
		for rest := piece.extent; rest.from < rest.to; {
			if room <= 0 && len(page.Chunks) > 0 {
				return
			}
			window := r.window(piece.stream, rest, room)
			chunk := r.chunk(piece, window, r.masked(window))
			page.Chunks, page.NextAfterSeq = append(page.Chunks, chunk), chunk.Seq
			rest.from = window.to
			if !window.isGap() {
				room -= int(window.to - window.from)
			}
			room -= ChunkOverhead
		}
	}
}

// tailStart is the seq at which the last lines begin, or as many of them as fit.
func (r Reader) tailStart(pieces []piece, query Query, start int64) int64 {
	lines, room := query.TailLines, int64(query.MaxBytes)
	for _, piece := range slices.Backward(pieces) {
		if room <= 0 || lines <= 0 {
			break
		}
		from := max(piece.from, piece.to-room)
		window := r.window(piece.stream, extent{from, piece.to}, int(room))
		if window.isGap() && window.to < piece.to {
			window = r.window(piece.stream, extent{window.to, piece.to}, int(room))
		}
		if window.isGap() {
			break
		}
		text := bytes.TrimSuffix(window.raw(), []byte("\n"))
		for ; lines > 0 && text != nil; lines-- {
			newline := bytes.LastIndexByte(text, '\n')
			start = piece.seqAt(window.from + int64(newline) + 1)
			if text = text[:max(newline, 0)]; newline < 0 {
				text = nil
			}
		}
		if window.from > piece.from {
			break
		}
		room -= piece.to - piece.from + ChunkOverhead
	}
	return start
}

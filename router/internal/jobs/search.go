package jobs

import (
	"bytes"
	"context"

	"codehands/patchhelper"
	"codehands/router/internal/regex"
)

// longestLine is how much of one line a search result shows.
const longestLine = 1000

// grep fills page with matching lines. It searches masked text, so that a
// pattern cannot be used to spell out a secret.
func (r Reader) grep(ctx context.Context, page *Page, pieces []piece, query Query) {
	room := query.MaxBytes
	for _, piece := range pieces {
		add := func(line window, text []byte) bool {
			chunk := r.chunk(piece, line, text)
			if room -= len(text) + ChunkOverhead; room < 0 && len(page.Chunks) > 0 && query.TailLines == 0 {
				return false
			}
			page.Chunks, page.NextAfterSeq = append(page.Chunks, chunk), chunk.Seq
			for query.TailLines > 0 && len(page.Chunks) > 1 && (room < 0 || len(page.Chunks) > query.TailLines) {
				room += len(page.Chunks[0].Text) + ChunkOverhead
				page.Chunks = page.Chunks[1:]
			}
			return true
		}
		for block := range r.blocks(piece.stream, piece.extent) {
			if !r.matches(ctx, block, query.Grep, add) {
				return
			}
			if page.NextAfterSeq = piece.seqAt(block.to); ctx.Err() != nil {
				return
			}
		}
	}
}

// matches yields the lines of block that match, and any gap. Where masking
// changes the text it halves the block, to keep each line's true place.
// It reports whether it got to the end.
func (r Reader) matches(ctx context.Context, block window, pattern *regex.Pattern, yield func(window, []byte) bool) bool {
	text := r.masked(block)
	if block.isGap() {
		return yield(block, text)
	}
	if found, err := pattern.Match(ctx, text); !found {
		return err == nil
	}
	raw := block.raw()
	if !bytes.Equal(raw, text) {
		if half := lineBreakNear(raw, len(raw)/2); half > 0 {
			return r.matches(ctx, block.narrow(0, half), pattern, yield) && r.matches(ctx, block.narrow(half, len(raw)), pattern, yield)
		}
		return matchingPart(ctx, block, text, pattern, yield)
	}
	start := 0
	for line := range bytes.Lines(text) {
		if !matchingPart(ctx, block.narrow(start, start+len(line)), line, pattern, yield) {
			return false
		}
		start += len(line)
	}
	return true
}

// lineBreakNear is a place inside text where a line starts, or 0 if there is none.
func lineBreakNear(text []byte, index int) int {
	if newline := bytes.IndexByte(text[index:len(text)-1], '\n'); newline >= 0 {
		return index + newline + 1
	}
	return bytes.LastIndexByte(text[:index], '\n') + 1
}

// matchingPart yields a line if it matches, clipped around the match if it is long. It reports whether to go on.
func matchingPart(ctx context.Context, place window, line []byte, pattern *regex.Pattern, yield func(window, []byte) bool) bool {
	match, err := pattern.Find(ctx, bytes.TrimSuffix(line, []byte("\n")))
	return err == nil && (match == nil || yield(place, clipAround(line, match[0], longestLine)))
}

// clipAround shortens a long line, keeping its end of line.
func clipAround(line []byte, index, length int) []byte {
	if len(line) <= length {
		return line
	}
	return []byte(patchhelper.Clip(string(bytes.TrimSuffix(line, []byte("\n"))), index, length) + "\n")
}

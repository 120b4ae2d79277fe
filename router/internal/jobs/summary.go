package jobs

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Summary is a job's output in the size of one result.
type Summary struct {
	State
	Text      [2]string
	Truncated [2]bool
	// Highlights are the error-like lines among those that were left out.
	Highlights []string
	// CutSeq is where the first thing was left out, or else EndSeq.
	CutSeq, EndSeq int64
}

// Summarise returns each stream whole if it fits its limit of characters, or else its start and end.
func (r Reader) Summarise(stdoutLimit, stderrLimit int) Summary {
	view := r.look()
	summary := Summary{State: view.State, EndSeq: view.order.end().seq()}
	summary.CutSeq = summary.EndSeq
	var found highlights
	for stream, limit := range [...]int{Stdout: stdoutLimit, Stderr: stderrLimit} {
		stream, size := Stream(stream), view.order.end()[stream]
		if size <= int64(limit)*utf8.UTFMax {
			whole := r.text(stream, extent{0, size})
			if size <= int64(limit) || utf8.RuneCountInString(whole) <= limit {
				summary.Text[stream] = whole
				continue
			}
		}
		middle := r.middle(stream, size, limit)
		cut := view.order.seqOf(stream, middle.from)
		summary.Truncated[stream], summary.CutSeq = true, min(summary.CutSeq, cut)
		summary.Text[stream] = fmt.Sprintf("%s\n[… %d bytes left out; process_read has them after seq %d, or use its grep …]\n%s",
			strings.TrimSuffix(r.text(stream, extent{0, middle.from}), "\n"),
			middle.to-middle.from, cut,
			r.text(stream, extent{middle.to, size}))
		found.collect(r, stream, middle)
	}
	summary.Highlights = found.best()
	return summary
}

func (r Reader) text(stream Stream, wanted extent) string {
	var text strings.Builder
	for block := range r.blocks(stream, wanted) {
		text.Write(r.masked(block))
	}
	return text.String()
}

// middle chooses what to leave out, cutting between lines where that loses
// little. The end gets the larger share, since that is where commands sum up.
func (r Reader) middle(stream Stream, size int64, limit int) extent {
	middle := extent{0, size}
	headSize := limit * 2 / 5
	if head := r.window(stream, extent{0, size}, headSize); !head.isGap() && head.to <= int64(headSize) {
		middle.from = head.to
		if lines := head.wholeLines(); lines.to > head.to/2 {
			middle.from = lines.to
		}
	}
	tailSize := limit - int(middle.from)
	if tail := r.window(stream, extent{size - int64(tailSize), size}, tailSize); !tail.isGap() {
		middle.to = max(tail.from, middle.from)
		if newline := bytes.IndexByte(tail.raw(), '\n'); newline >= 0 && newline < tailSize/2 {
			middle.to = tail.from + int64(newline) + 1
		}
	}
	return middle
}

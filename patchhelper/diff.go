package patchhelper

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const (
	contextLines    = 3
	noNewlineMarker = "\\ No newline at end of file\n"
)

// Difference is what changed between two texts.
type Difference struct {
	Hunks          string // in unified format, with no file header
	Added, Removed int    // lines, those cut from Hunks too
	Truncated      bool
}

// Diff compares two texts line by line, in near-linear time. Hunks holds whole
// lines, at most maxBytes of them; pass 0 to get only the counts.
func Diff(before, after []byte, maxBytes int) Difference {
	start, tail := sharedEdges(before, after)
	old, next := string(before[start:len(before)-tail]), string(after[start:len(after)-tail])
	w := hunkWriter{
		before:  lineCursor{rest: old},
		after:   lineCursor{rest: next},
		lines:   countLines(old),
		skipped: bytes.Count(before[:start], []byte(lf)),
		room:    maxBytes,
	}
	var d Difference
	for c := range compareTexts(old, next) {
		d.Removed += c.End - c.Start
		d.Added += c.ReplEnd - c.ReplStart
		w.add(c)
	}
	w.flush()
	d.Hunks, d.Truncated = w.out.String(), w.full
	return d
}

// DiffHeader returns the two lines that name a file in a unified diff. An empty
// path stands for a side on which the file does not exist.
func DiffHeader(oldPath, newPath string) string {
	return "--- " + headerName("a/", oldPath) + "\n+++ " + headerName("b/", newPath) + lf
}

func headerName(side, path string) string {
	if path == "" {
		return noFile
	}
	return QuotePath(side + path)
}

// QuotePath writes a path as a diff's header needs it.
func QuotePath(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '"' }) {
		return strconv.Quote(path)
	}
	return path
}

// sharedEdges returns how many bytes of whole lines at each end are the same
// in both texts and too far from any change to be its context.
func sharedEdges(a, b []byte) (head, tail int) {
	const block = 1024
	shorter := min(len(a), len(b))
	for head+block <= shorter && bytes.Equal(a[head:head+block], b[head:head+block]) {
		head += block
	}
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail+block <= shorter && bytes.Equal(a[len(a)-tail-block:len(a)-tail], b[len(b)-tail-block:len(b)-tail]) {
		tail += block
	}
	head++
	for range contextLines + 1 {
		head = bytes.LastIndexByte(a[:max(head-1, 0)], '\n') + 1
		_, rest, _ := bytes.Cut(a[len(a)-tail:], []byte(lf))
		tail = len(rest)
	}
	return head, tail
}

type hunkWriter struct {
	before, after lineCursor
	lines         int      // of before
	skipped       int      // lines that come before both
	changes       []change // of the hunk that is not yet written
	out           strings.Builder
	room          int
	full          bool
}

func (w *hunkWriter) add(c change) {
	switch last := len(w.changes) - 1; {
	case last >= 0 && c.Start-w.changes[last].End > 2*contextLines:
		w.flush()
	case last >= w.room: // it will not be shown, so only the hunk's header needs it
		w.changes[last].End, w.changes[last].ReplEnd = c.End, c.ReplEnd
		return
	}
	w.changes = append(w.changes, c)
}

func (w *hunkWriter) flush() {
	changes := w.changes
	if w.changes = w.changes[:0]; w.full || len(changes) == 0 {
		return
	}
	first, last := changes[0], changes[len(changes)-1]
	lead, trail := min(first.Start, contextLines), min(w.lines-last.End, contextLines)
	w.write("", fmt.Sprintf("@@ -%s +%s @@\n",
		w.lineRange(first.Start-lead, last.End+trail), w.lineRange(first.ReplStart-lead, last.ReplEnd+trail)))
	w.before.advance(first.Start - lead)
	for _, c := range changes {
		w.write(" ", w.before.advance(c.Start))
		w.write("-", w.before.advance(c.End))
		w.after.advance(c.ReplStart)
		w.write("+", w.after.advance(c.ReplEnd))
	}
	w.write(" ", w.before.advance(last.End+trail))
}

func (w *hunkWriter) lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", w.skipped+start)
	case 1:
		return strconv.Itoa(w.skipped + start + 1)
	}
	return fmt.Sprintf("%d,%d", w.skipped+start+1, end-start)
}

func (w *hunkWriter) write(prefix, text string) {
	for line := range strings.Lines(text) {
		if endingOf(line) == "" {
			line += lf + noNewlineMarker
		}
		if w.full = w.full || len(prefix)+len(line) > w.room-w.out.Len(); w.full {
			return
		}
		w.out.WriteString(prefix)
		w.out.WriteString(line)
	}
}

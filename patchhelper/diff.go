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
	Added, Removed int    // lines, exact even when Hunks was cut
	Truncated      bool
}

// Diff compares two texts line by line, in near-linear time. Hunks holds whole
// lines, at most maxBytes of them; pass 0 to get only the counts.
func Diff(before, after []byte, maxBytes int) Difference {
	start, tail := sharedEdges(before, after)
	w := hunkWriter{
		before:  splitLines(string(before[start : len(before)-tail])),
		after:   splitLines(string(after[start : len(after)-tail])),
		skipped: bytes.Count(before[:start], []byte(lf)),
		room:    maxBytes,
	}
	changes := compareLines(w.before, w.after)
	var d Difference
	first := 0
	for i, c := range changes {
		d.Removed += c.End - c.Start
		d.Added += c.ReplEnd - c.ReplStart
		if i+1 == len(changes) || changes[i+1].Start-c.End > 2*contextLines {
			w.hunk(changes[first : i+1])
			first = i + 1
		}
	}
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
	before, after []string
	skipped       int // lines that come before both
	out           strings.Builder
	room          int
	full          bool
}

func (w *hunkWriter) hunk(changes []change) {
	if w.full {
		return
	}
	first, last := changes[0], changes[len(changes)-1]
	lead, trail := min(first.Start, contextLines), min(len(w.before)-last.End, contextLines)
	w.write("", fmt.Sprintf("@@ -%s +%s @@\n",
		w.lineRange(first.Start-lead, last.End+trail), w.lineRange(first.ReplStart-lead, last.ReplEnd+trail)))
	position := first.Start - lead
	for _, c := range changes {
		w.write(" ", w.before[position:c.Start]...)
		w.write("-", w.before[c.Start:c.End]...)
		w.write("+", w.after[c.ReplStart:c.ReplEnd]...)
		position = c.End
	}
	w.write(" ", w.before[position:position+trail]...)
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

func (w *hunkWriter) write(prefix string, lines ...string) {
	for _, line := range lines {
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

package patchhelper

import (
	"cmp"
	"slices"
	"strings"

	"codehands/policy/fault"
)

const (
	lf   = "\n"
	cr   = "\r"
	crlf = "\r\n"
)

// Work that goes line by line costs tens of bytes a line, however short the
// line, so a limit on bytes alone does not bound it.
const (
	maxFileLines = 4_000_000
	maxSentLines = 1_000_000
)

func countLines(text string) int {
	if endingOf(text) == "" && text != "" {
		return strings.Count(text, lf) + 1
	}
	return strings.Count(text, lf)
}

func tooManyLines(what string, limit int, nextStep string) error {
	return fault.New(fault.TooLarge, "%s has over %d million lines; %s", what, limit/1_000_000, nextStep)
}

// lineCursor reads a text forwards by line number, with no table of its lines.
type lineCursor struct {
	rest string
	at   int
}

// advance returns the text from the cursor to the start of a later line, and moves there.
func (c *lineCursor) advance(to int) string {
	passed := c.rest
	for ; c.at < to && c.rest != ""; c.at++ {
		_, c.rest, _ = strings.Cut(c.rest, lf)
	}
	return passed[:len(passed)-len(c.rest)]
}

// peek returns up to count of the next lines, in buffer's memory.
func (c lineCursor) peek(buffer []string, count int) []string {
	text := c.advance(c.at + count)
	return slices.AppendSeq(slices.Grow(buffer[:0], countLines(text)), strings.Lines(text))
}

// splitLines returns the lines of text, each with its ending.
func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, lf)+1), strings.Lines(text))
}

func endingOf(line string) string {
	switch {
	case strings.HasSuffix(line, crlf):
		return crlf
	case strings.HasSuffix(line, lf):
		return lf
	}
	return ""
}

func withoutEnding(line string) string { return line[:len(line)-len(endingOf(line))] }

func withoutEndings(lines []string) []string {
	bodies := make([]string, len(lines))
	for i, line := range lines {
		bodies[i] = withoutEnding(line)
	}
	return bodies
}

// WithLF returns text with LF for every CRLF.
func WithLF(text string) string { return strings.ReplaceAll(text, crlf, lf) }

// endsLinesWithCR reports whether text has the line endings of the classic Mac
// OS, which some spreadsheets still write. In any other text a lone CR is a character.
func endsLinesWithCR(text string) bool {
	return !strings.Contains(text, lf) && strings.Contains(text, cr)
}

func fromCR(text string) string { return strings.ReplaceAll(WithLF(text), cr, lf) }

// withEnding gives every line of text the ending. An empty ending changes nothing.
func withEnding(text, ending string) string {
	if ending == "" {
		return text
	}
	return strings.ReplaceAll(WithLF(text), lf, ending)
}

// endingNear returns the ending of the line that holds offset or, for a last
// line that has none, of the line before it.
func endingNear(text string, offset int) string {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return endingOf(text[:offset+i+1])
	}
	return endingOf(text[:strings.LastIndexByte(text, '\n')+1])
}

func hasMixedEndings(text string) bool {
	windows := strings.Count(text, crlf)
	return windows > 0 && windows < strings.Count(text, lf)
}

// keepEndings returns next with the line endings of previous: a line that both
// have keeps its own, and a new line takes its neighbour's.
func keepEndings(previous, next string) string {
	if !hasMixedEndings(previous) {
		return withEnding(next, endingNear(previous, 0))
	}
	before, after := splitLines(previous), splitLines(next)
	ending := endingOf(before[0])
	var out strings.Builder
	for i, pair := range pairLines(withoutEndings(before), withoutEndings(after)) {
		ending = cmp.Or(endingOf(before[max(pair, 0)]), ending)
		out.WriteString(withoutEnding(after[i]))
		if endingOf(after[i]) != "" {
			out.WriteString(ending)
		}
	}
	return out.String()
}

// lineNumber returns the number, from 1, of the line that holds offset.
func lineNumber(text string, offset int) int { return strings.Count(text[:offset], lf) + 1 }

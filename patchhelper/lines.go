package patchhelper

import (
	"cmp"
	"slices"
	"strings"
)

const (
	lf   = "\n"
	cr   = "\r"
	crlf = "\r\n"
)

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

package jobs

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxHighlights    = 20
	longestHighlight = 250
	maxCandidates    = 100_000 // bounds the time spent on a log that is all errors
)

// errorWords finds lines worth a closer look far faster than a pattern could.
var errorWords = [...]string{"err", "fail", "fatal", "panic", "exception", "traceback", "assert", "not ok", "segmentation", "✗", "✖"}

var errorPatterns = sync.OnceValue(func() (patterns struct{ strong, weak, harmless *regexp.Regexp }) {
	patterns.strong = regexp.MustCompile(`\b(ERROR|ERR!|FAIL(ED|URE)?|FATAL|PANIC)(\s|[:\]!]|$)|(?i:(error|exception|fatal|panic)(\[\w+\]| TS\d+)?:)|^Traceback|^\s*not ok|Segmentation fault|[✗✖]`)
	patterns.weak = regexp.MustCompile(`(?i)(^|[^\w/.-])(errors?|fail(s|ed|ures?)?|fatal|panic(ked)?|exception|assert(ion)?)([^\w/-]|$)`)
	patterns.harmless = regexp.MustCompile(`(?i)\b(0|no|without) (errors?|fail)|(errors?|failed|failures)[:=] ?(0|nil|null|none)\b`)
	return patterns
})

type highlight struct {
	text   string
	strong bool
}

// highlights gathers error-like lines, one of each shape, so that a repeated
// warning cannot crowd out the failure.
type highlights struct {
	lines                    []highlight
	shapes                   map[string]bool
	strong, weak, candidates int
}

func (h *highlights) collect(r Reader, stream Stream, wanted extent) {
	var lower []byte
	for block := range r.blocks(stream, wanted) {
		if block.isGap() {
			continue
		}
		lower = lowerASCII(lower[:0], block.raw())
		for _, line := range suspectLines(lower) {
			if h.candidates++; h.candidates > maxCandidates || h.strong == maxHighlights {
				return
			}
			h.consider(r, block.narrow(line.start, line.end), line.word-line.start)
		}
	}
}

func (h *highlights) consider(r Reader, line window, word int) {
	text := clipAround(line.raw(), word, longestHighlight)
	shape := string(bytes.Map(withoutDigits, text))
	if h.shapes[shape] {
		return
	}
	patterns := errorPatterns()
	strong := patterns.strong.Match(text)
	if !strong && (h.weak == maxHighlights || !patterns.weak.Match(text) || patterns.harmless.Match(text)) {
		return
	}
	if strong {
		h.strong++
	} else {
		h.weak++
	}
	if h.shapes == nil {
		h.shapes = map[string]bool{}
	}
	h.shapes[shape] = true
	masked := r.masked(line)
	text = clipAround(masked, min(word, len(masked)), longestHighlight)
	h.lines = append(h.lines, highlight{strings.TrimSpace(string(text)), strong})
}

// best returns the strong lines, and as many weak ones as still fit, in order.
func (h *highlights) best() []string {
	var best []string
	spare := maxHighlights - h.strong
	for _, line := range h.lines {
		if line.strong || spare > 0 {
			best = append(best, line.text)
		}
		if !line.strong {
			spare--
		}
	}
	return best
}

type suspect struct{ start, word, end int }

func suspectLines(lower []byte) []suspect {
	var lines []suspect
	for _, word := range errorWords {
		for from := 0; ; {
			index := bytes.Index(lower[from:], []byte(word))
			if index < 0 {
				break
			}
			line := suspect{word: from + index, end: len(lower)}
			line.start = bytes.LastIndexByte(lower[:line.word], '\n') + 1
			if newline := bytes.IndexByte(lower[line.word:], '\n'); newline >= 0 {
				line.end = line.word + newline
			}
			lines, from = append(lines, line), line.end
		}
	}
	slices.SortStableFunc(lines, func(a, b suspect) int { return a.start - b.start })
	return slices.CompactFunc(lines, func(a, b suspect) bool { return a.start == b.start })
}

// lowerASCII appends text in lower case. Unlike bytes.ToLower it keeps offsets.
func lowerASCII(to, text []byte) []byte {
	to = append(to, text...)
	for i, b := range to {
		if b-'A' <= 'Z'-'A' {
			to[i] = b | 0x20
		}
	}
	return to
}

func withoutDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

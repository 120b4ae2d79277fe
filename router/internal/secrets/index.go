package secrets

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A span is one secret in a text. The later lines of a private key have no kind.
type span struct {
	start, end int
	kind       string
}

// An index finds secrets in one pass. Every secret starts with a known text, so
// a bit set of their first three bytes rules out nearly every position.
type index struct {
	filter [1 << 10]uint64
	starts map[uint32]*candidates
	values []value
}

type candidates struct {
	shapes []*shape
	values []value
}

var shapesOnly = sync.OnceValue(func() *index { return newIndex(nil) })

func newIndex(values []value) *index {
	x := &index{starts: map[uint32]*candidates{}, values: values}
	for _, shape := range shapes() {
		at := x.add(shape.prefix)
		at.shapes = append(at.shapes, &shape)
	}
	for _, value := range values {
		at := x.add(value.text)
		at.values = append(at.values, value)
	}
	return x
}

func (x *index) add(text string) *candidates {
	start := firstThree([]byte(text + " "))
	slot := filterSlot(start)
	x.filter[slot/64] |= 1 << (slot % 64)
	if x.starts[start] == nil {
		x.starts[start] = &candidates{}
	}
	return x.starts[start]
}

func firstThree(text []byte) uint32 { return binary.LittleEndian.Uint32(text) << 8 }

func filterSlot(start uint32) uint32 { return start * 0x9E3779B1 >> 16 }

// next returns the first position from i on at which a secret may start, or -1.
func (x *index) next(text []byte, i int) int {
	for rest := text[i:]; len(rest) >= 4; rest = rest[1:] {
		if slot := filterSlot(firstThree(rest)); x.filter[slot/64]&(1<<(slot%64)) != 0 {
			return len(text) - len(rest)
		}
	}
	return -1
}

// find returns the secrets in order. Of two that start together the longer wins.
func (x *index) find(text []byte) []span {
	var spans []span
	shapesFrom := 0 // a long run that fitted no shape is not read again
	for i := x.next(text, 0); i >= 0; i = x.next(text, i) {
		var best span
		if at := x.starts[firstThree(text[i:])]; at != nil {
			best = at.longestValue(text, i)
			if i >= shapesFrom {
				var shaped span
				if shaped, shapesFrom = at.firstShape(text, i); shaped.end > best.end {
					best = shaped
				}
			}
		}
		if best.end > 0 {
			spans = append(spans, best)
		}
		i = max(i+1, best.end)
	}
	if keys := privateKeys(text); len(keys) > 0 {
		return merge(append(keys, spans...))
	}
	return spans
}

func (c *candidates) longestValue(text []byte, i int) (best span) {
	for _, value := range c.values {
		end := i + len(value.text)
		if !hasPrefix(text[i:], value.text) || value.lead > 0 && value.trail == 0 && end < len(text) && alphanumeric.has(text[end]) {
			continue
		}
		if end-value.trail > best.end {
			best = span{i + value.lead, end - value.trail, "env-value"}
		}
	}
	return best
}

func (c *candidates) firstShape(text []byte, i int) (found span, skipTo int) {
	const longRun = 256
	for _, shape := range c.shapes {
		start, end, ok := shape.read(text, i)
		if ok && shape.fits(text, start, end) {
			if !shape.label {
				start = i
			} else if shape.trim != nil {
				start += shape.trim(text[start:end])
			}
			return span{start, end, shape.kind}, 0
		}
		if end-i > longRun {
			skipTo = end
		}
	}
	return span{}, skipTo
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.start < last.end {
			last.end = max(last.end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// Holdback returns how many bytes at the end of live output may be the start of
// a secret, and so must wait for more. A prompt is not held back.
func (m *Masker) Holdback(tail []byte) int {
	line := bytes.LastIndexByte(tail, '\n') + 1
	if line < len(tail) && endsInsideKey(tail) {
		return len(tail) - line
	}
	x := m.index.Load()
	for i := max(line, len(tail)-maxSecretBytes); i < len(tail); i++ {
		if x.mayStart(tail, i) {
			return len(tail) - i
		}
	}
	return 0
}

// mayStart reports whether text[i:] is the beginning of a secret.
func (x *index) mayStart(text []byte, i int) bool {
	rest := text[i:]
	begins := func(whole string) bool { return len(rest) < len(whole) && string(rest) == whole[:len(rest)] }
	valueBegins := func(v value) bool { return len(rest) > v.lead && begins(v.text) }
	if len(rest) < 4 { // too short for the filter, and too common inside a word
		return startsWord(text, i) && (slices.ContainsFunc(x.values, valueBegins) ||
			slices.ContainsFunc(shapes(), func(s shape) bool { return !s.label && (begins(s.prefix) || s.prefix == string(rest)) }))
	}
	at := x.starts[firstThree(rest)]
	return at != nil && (slices.ContainsFunc(at.values, valueBegins) || slices.ContainsFunc(at.shapes, func(s *shape) bool {
		start, end, ok := s.read(text, i)
		if ok && s.trim != nil { // a host and port are no user and password
			password := s.trim(text[start:end])
			return end == len(text) && password > 0 && len(bytes.Trim(text[start+password:], "0123456789.")) > 0
		}
		return !s.label && begins(s.prefix) || ok && end == len(text) && (!s.label || end > start)
	}))
}

// Pattern returns a regular expression that matches every file in which Find
// can find something, apart from .env files. It holds four bytes of a value at most.
func (m *Masker) Pattern() string {
	clues := []string{keyMarker, `://[^\s/:@]*:[^\s/@]+@`}
	for _, shape := range shapes() {
		if shape.prefix != "://" {
			clues = append(clues, regexp.QuoteMeta(shape.prefix))
		}
	}
	for _, value := range m.index.Load().values {
		clues = append(clues, regexp.QuoteMeta(strings.ToValidUTF8(value.text[:4], "")))
	}
	return strings.Join(clues, "|")
}

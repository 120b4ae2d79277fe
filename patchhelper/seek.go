package patchhelper

import (
	"slices"
	"strings"
	"unicode"
)

// tolerance is how loosely a patch's lines match a file's. They are tried in this order, as Codex does.
type tolerance int

const (
	exactly tolerance = iota
	ignoringTrailingSpace
	ignoringIndentation
	ignoringTypography
	tolerances
)

func (t tolerance) String() string {
	return [...]string{"exactly", "with different trailing whitespace", "with different indentation", "with different quotes, dashes or spaces"}[t]
}

func (t tolerance) key(line string) string {
	switch t {
	case exactly:
		return line
	case ignoringTrailingSpace:
		return strings.TrimRightFunc(line, unicode.IsSpace)
	case ignoringIndentation:
		return strings.TrimSpace(line)
	default:
		return strings.Map(plainPunctuation, strings.TrimSpace(line))
	}
}

func plainPunctuation(r rune) rune {
	switch {
	case r >= '\u2010' && r <= '\u2015', r == '\u2212':
		return '-'
	case r >= '\u2018' && r <= '\u201b':
		return '\''
	case r >= '\u201c' && r <= '\u201f':
		return '"'
	case r > unicode.MaxASCII && unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// lineIndex says where a file has each line that a patch mentions.
type lineIndex struct {
	idOfKey  map[string]int32 // from 1
	idOfLine []int32          // 0 for a line that the patch does not mention
	places   [][]int32
}

// seeker finds runs of lines in one file. It reads the file once for each tolerance that is needed.
type seeker struct {
	lines     []string // with their endings
	mentioned []string
	indexes   [tolerances]*lineIndex
	budget    int // comparisons left
	onParts   int // comparisons spent on anchors that are part of a line
}

func newSeeker(lines []string, hunks []hunk) *seeker {
	s := &seeker{lines: lines}
	for _, h := range hunks {
		s.mentioned = append(append(s.mentioned, h.anchors...), h.side('+')...)
		if h.heading != "" {
			s.mentioned = append(s.mentioned, h.heading)
		}
	}
	s.budget = 1<<24 + 64*(len(lines)+len(s.mentioned))
	return s
}

func (s *seeker) index(t tolerance) *lineIndex {
	if s.indexes[t] != nil {
		return s.indexes[t]
	}
	index := &lineIndex{idOfKey: map[string]int32{}, idOfLine: make([]int32, len(s.lines)), places: make([][]int32, 1)}
	for _, line := range s.mentioned {
		if key := t.key(line); index.idOfKey[key] == 0 {
			index.idOfKey[key] = int32(len(index.places))
			index.places = append(index.places, nil)
		}
	}
	for i, line := range s.lines {
		if id := index.idOfKey[t.key(withoutEnding(line))]; id != 0 {
			index.idOfLine[i] = id
			index.places[id] = append(index.places[id], int32(i))
		}
	}
	s.indexes[t] = index
	return index
}

// find returns the first start of pattern that lies wholly within the lines [from, to).
func (s *seeker) find(pattern []string, from, to int, t tolerance) (int, bool) {
	index := s.index(t)
	ids := make([]int32, len(pattern))
	rarest := 0
	for i, line := range pattern {
		ids[i] = index.idOfKey[t.key(line)]
		if len(index.places[ids[i]]) < len(index.places[ids[rarest]]) {
			rarest = i
		}
	}
	places := index.places[ids[rarest]]
	first, _ := slices.BinarySearch(places, int32(max(from, 0)+rarest))
	for _, place := range places[first:] {
		start := int(place) - rarest
		if start+len(ids) > min(to, len(s.lines)) || s.budget < 0 {
			break
		}
		same := 0
		for same < len(ids) && index.idOfLine[start+same] == ids[same] {
			same++
		}
		if s.budget -= same + 1; same == len(ids) {
			return start, true
		}
	}
	return 0, false
}

// findBest is find at the strictest tolerance that has a match.
func (s *seeker) findBest(pattern []string, from, to int) (int, tolerance, bool) {
	for t := range tolerances {
		if start, ok := s.find(pattern, from, to, t); ok {
			return start, t, true
		}
	}
	return 0, exactly, false
}

// bytesAComparison is how much of a line can be searched for the price of comparing one.
const bytesAComparison = 256

// findPart returns the only line from there on that holds text as whole words.
func (s *seeker) findPart(text string, from int) (found int, ok bool) {
	text = strings.TrimSpace(text)
	for i, line := range s.lines[from:] {
		cost := 1 + len(line)/bytesAComparison
		s.onParts += cost
		if s.budget -= cost; s.budget < 0 {
			return 0, false
		}
		start := strings.Index(line, text)
		if start < 0 || !isBoundary(line, start, 0, false) || !isBoundary(line, start+len(text), 0, false) {
			continue
		}
		if ok {
			return 0, false
		}
		found, ok = from+i, true
	}
	return found, ok
}

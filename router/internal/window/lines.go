package window

import (
	"bytes"
	"math"

	"codehands/policy/fault"
)

// span is a range of lines, located.
type span struct {
	offset int64
	first  int // negative if it is only known from the end
	count  int
	total  *int
}

// locate finds lines from to to. Negative numbers count from the end, and 0
// stands for the first or the last line.
func (t *Text) locate(from, to int) (s span, err error) {
	if from == 0 {
		from = 1
	}
	sameEnd := (from < 0) == (to < 0)
	if to != 0 && sameEnd && to < from {
		return s, fault.New(fault.InvalidArgument, "toLine %d comes before fromLine %d; toLine is a line's number, not a count", to, from)
	}
	open := to == 0 || to == -1
	if !t.small && from < 0 && (open || sameEnd) {
		offset, found, err := t.lineFromEnd(-from)
		if found || err != nil {
			return span{offset: offset, first: from, count: count(from, to, open)}, err
		}
	}
	if t.small || from < 0 || to < -1 {
		total, err := t.countLines()
		if err != nil {
			return s, err
		}
		s.total = &total
		from, to = max(1, fromStart(from, total)), fromStart(to, total)
	}
	s.first, s.count = from, count(from, to, open)
	s.offset, err = t.lineFromStart(from)
	return s, err
}

func count(from, to int, open bool) int {
	if open {
		return math.MaxInt
	}
	return max(0, to-from+1)
}

func fromStart(line, total int) int {
	if line < 0 {
		return total + 1 + line
	}
	return line
}

func (t *Text) countLines() (int, error) {
	ended, unended := 0, 0
	err := t.scan(func(chunk []byte) bool {
		chunk = t.endings(chunk)
		ended, unended = ended+bytes.Count(chunk, []byte{'\n'}), 0
		if len(chunk) > 0 && chunk[len(chunk)-1] != '\n' {
			unended = 1
		}
		return true
	})
	return ended + unended, err
}

// lineFromStart returns where a line starts, or the text's end if there is no such line.
func (t *Text) lineFromStart(line int) (offset int64, err error) {
	skip := line - 1
	if offset = t.start(); skip == 0 {
		return offset, nil
	} else if !t.small && t.SkipLines != nil && t.byteOrder() == nil {
		return t.SkipLines(skip)
	}
	err = t.scan(func(chunk []byte) bool {
		chunk = t.endings(chunk)
		if endings := bytes.Count(chunk, []byte{'\n'}); endings < skip {
			offset, skip = offset+int64(len(chunk)), skip-endings
			return true
		}
		offset += int64(firstLines(chunk, skip))
		return false
	})
	return offset, err
}

// lineFromEnd returns where the nth line from the end starts, unless that is
// the first line or before it. It reads nothing further back.
func (t *Text) lineFromEnd(n int) (offset int64, found bool, err error) {
	end := t.file.Size() - 1 // the last line's own ending starts no line
	for length := int64(block / 16); end > t.start(); length = min(2*length, block) {
		start := max(t.start(), (end-length)&^1)
		chunk, err := t.slice(start, int(end-start))
		if err != nil {
			return 0, false, err
		}
		chunk = t.endings(chunk)
		for at := len(chunk); ; {
			if at = bytes.LastIndexByte(chunk[:at], '\n'); at < 0 {
				break
			}
			if n--; n == 0 {
				return start + int64(at) + 1, true, nil
			}
		}
		end = start
	}
	return 0, false, nil
}

// firstLines returns the length of text's first n lines.
func firstLines(text []byte, n int) int {
	if n >= len(text) {
		return len(text)
	}
	length := 0
	for ; n > 0; n-- {
		ending := bytes.IndexByte(text[length:], '\n')
		if ending < 0 {
			return len(text)
		}
		length += ending + 1
	}
	return length
}

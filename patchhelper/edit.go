package patchhelper

import (
	"fmt"
	"strconv"
	"strings"

	"codehands/policy/fault"
)

// The codes for text that cannot be placed.
const (
	NoMatch        fault.Code = "NO_MATCH"
	AmbiguousMatch fault.Code = "AMBIGUOUS_MATCH"
)

const (
	maxEdits       = 256
	maxResultBytes = 64 << 20
	maxPlacesShown = 8
)

// MaxReworkedBytes bounds the text that one call takes apart line by line
// again and again: for each loose edit, or each further part of a patch.
const MaxReworkedBytes = 256 << 20

// Edit replaces literal text.
type Edit struct {
	OldText, NewText string
	ReplaceAll       bool
	// Indivisible, if set, reports whether an offset lies within something
	// that may only be replaced whole, such as a secret's placeholder.
	Indivisible func(text string, offset int) bool
}

// span is the bytes [start, end) of a text.
type span struct{ start, end int }

// ApplyEdits applies the edits in order, each to the result of the one before.
// LF and CRLF match each other. The notes say what was not done to the letter.
func ApplyEdits(text string, edits []Edit) (edited string, notes []string, err error) {
	if len(edits) == 0 || len(edits) > maxEdits {
		return "", nil, fault.New(fault.InvalidArgument, "edits has %d items; pass 1 to %d", len(edits), maxEdits)
	}
	classic := endsLinesWithCR(text)
	if classic {
		text = fromCR(text)
	}
	reworked := 0
	for i, edit := range edits {
		if classic {
			edit.OldText, edit.NewText = fromCR(edit.OldText), fromCR(edit.NewText)
		}
		var note string
		if text, note, err = edit.apply(text); err != nil {
			return "", nil, fmt.Errorf("edits[%d]: %w", i, err)
		}
		if note == "" {
			continue
		}
		notes = append(notes, fmt.Sprintf("edits[%d]: %s", i, note))
		if reworked += len(text); reworked > MaxReworkedBytes {
			return "", nil, fault.New(fault.LimitReached, "%d edits match only with other whitespace, too many for a file of this size; "+
				"copy each oldText exactly, or send at most %d such edits a call", len(notes), len(notes)-1)
		}
	}
	if classic {
		text = withEnding(text, cr)
	}
	return text, notes, nil
}

func (e Edit) apply(text string) (edited, note string, err error) {
	if strings.HasPrefix(e.OldText, utf8Mark) && !strings.Contains(text, utf8Mark) {
		e.OldText, e.NewText = e.OldText[len(utf8Mark):], strings.TrimPrefix(e.NewText, utf8Mark)
	}
	if e.OldText == "" {
		if text == "" {
			return e.NewText, "", nil
		}
		return "", "", fault.New(fault.InvalidArgument, "oldText is empty; to insert, quote a neighbouring line and repeat it in newText")
	}
	if countLines(e.OldText) > maxSentLines || countLines(e.NewText) > maxSentLines {
		return "", "", tooManyLines("oldText or newText", maxSentLines, "use fs_writeFile or a command")
	}
	e.OldText = WithLF(e.OldText)
	view := text
	if strings.Contains(e.OldText, lf) {
		view = WithLF(text)
	}
	starts := e.occurrences(view, e.OldText, maxPlacesShown+1)
	switch {
	case len(starts) == 0:
		return e.applyLoosely(text)
	case len(starts) > 1 && !e.ReplaceAll:
		return "", "", fault.New(AmbiguousMatch,
			"oldText occurs more than once, at lines %s; include more of the surrounding lines, or set replaceAll", listLines(view, starts))
	}
	edited, err = e.replace(text, view, starts)
	return edited, "", err
}

// replace changes every occurrence. view is text, perhaps with LF for each CRLF.
// starts are its first matches; a lone one saves searching it again.
func (e Edit) replace(text, view string, starts []int) (string, error) {
	count, longest := 1, e.NewText
	if len(starts) > 1 {
		count = strings.Count(view, e.OldText)
	}
	if strings.Contains(longest, lf) && strings.Contains(text, crlf) {
		longest = withEnding(longest, crlf)
	}
	size := len(text) + count*(len(longest)-len(e.OldText))
	if size > maxResultBytes {
		return "", fault.New(fault.TooLarge, "the result would be over %d MB; replace less", maxResultBytes>>20)
	}
	var out strings.Builder
	out.Grow(max(size, 0))
	hasCRLF := len(view) != len(text)
	position, viewed, lineEnd, replacement := 0, 0, -1, ""
	for start := starts[0]; start >= 0; start = e.next(view, e.OldText, viewed) {
		match := span{start, start + len(e.OldText)}
		if hasCRLF {
			match.start = skipOver(text, position, view[viewed:start])
			match.end = skipOver(text, match.start, e.OldText)
		}
		if match.start > lineEnd { // once a line, however many matches it holds
			line, _, _ := strings.Cut(text[match.start:], lf)
			lineEnd, replacement = match.start+len(line), withEnding(e.NewText, endingNear(text, match.start))
		}
		out.WriteString(text[position:match.start])
		out.WriteString(keepEndings(text[match.start:match.end], replacement))
		position, viewed = match.end, start+len(e.OldText)
		if len(starts) == 1 {
			break
		}
	}
	out.WriteString(text[position:])
	return out.String(), nil
}

// skipOver returns the offset in text just past part, which starts at offset and has LF where text may have CRLF.
func skipOver(text string, offset int, part string) int {
	for line := range strings.Lines(part) {
		offset += len(line)
		if strings.HasSuffix(line, lf) && text[offset-1] == '\r' {
			offset++
		}
	}
	return offset
}

// occurrences returns where the first few matches start, overlapping ones included.
func (e Edit) occurrences(text, pattern string, limit int) []int {
	var starts []int
	for start := e.next(text, pattern, 0); start >= 0 && len(starts) < limit; start = e.next(text, pattern, start+1) {
		starts = append(starts, start)
	}
	return starts
}

// next returns the start of the first match at or after from, or -1.
func (e Edit) next(text, pattern string, from int) int {
	for ; ; from++ {
		i := strings.Index(text[from:], pattern)
		if i < 0 {
			return -1
		}
		if from += i; e.Indivisible == nil || !e.Indivisible(text, from) && !e.Indivisible(text, from+len(pattern)) {
			return from
		}
	}
}

func listLines(text string, offsets []int) string {
	var numbers []string
	for _, offset := range offsets[:min(len(offsets), maxPlacesShown)] {
		numbers = append(numbers, strconv.Itoa(lineNumber(text, offset)))
	}
	if len(offsets) > maxPlacesShown {
		return strings.Join(numbers, ", ") + " and more"
	}
	return strings.Join(numbers, ", ")
}

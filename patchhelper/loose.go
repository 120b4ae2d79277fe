package patchhelper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"codehands/policy/fault"
)

// maxLooseCandidates keeps the search linear in text that repeats one character.
const maxLooseCandidates = 1000

// applyLoosely applies an edit whose oldText differs from the file only in the
// whitespace within its lines, or by a final newline that the file lacks.
func (e Edit) applyLoosely(text string) (edited, note string, err error) {
	if text != "" && strings.HasSuffix(e.OldText, lf) && !strings.ContainsAny(text[len(text)-1:], crlf) {
		edited, note, err = e.applyLoosely(text + cmp.Or(endingNear(text, len(text)), lf))
		return withoutEnding(edited), note, err
	}
	squeezed, pattern := squeeze(text), squeeze(e.OldText)
	old := strings.Split(e.OldText, lf)
	starts := e.looseMatches(squeezed, pattern)
	if len(starts) == 0 {
		return "", "", fault.New(NoMatch, "oldText is not in the file. %s", describeClosestIn(text, old))
	}
	if len(starts) > 1 {
		return "", "", fault.New(AmbiguousMatch, "oldText is not in the file as written, and with other whitespace it matches at lines %s. %s",
			listLines(squeezed, starts), describeClosestIn(text, old))
	}
	match, wholeFirstLine := e.spanOf(text, squeezed, span{starts[0], starts[0] + len(pattern)})
	actual := strings.Split(WithLF(text[match.start:match.end]), lf)
	lines, ok := restyle(actual, old, strings.Split(WithLF(e.NewText), lf), wholeFirstLine)
	if !ok {
		return "", "", fault.New(NoMatch, "oldText is indented differently from the file, which leaves newText's indentation unclear. %s",
			describeClosestIn(text, old))
	}
	replacement := keepEndings(text[match.start:match.end], withEnding(strings.Join(lines, lf), endingNear(text, match.start)))
	note = fmt.Sprintf("matched at line %d with different whitespace; applied in the file's own style", lineNumber(text, match.start))
	return text[:match.start] + replacement + text[match.end:], note, nil
}

// looseMatches returns the matches that cut no word in two.
func (e Edit) looseMatches(squeezed, pattern string) []int {
	if strings.TrimSpace(pattern) == "" {
		return nil
	}
	starts := e.occurrences(squeezed, pattern, maxLooseCandidates)
	if len(starts) == maxLooseCandidates {
		return starts
	}
	spaceBefore, spaceAfter := indentOf(e.OldText) != "" && pattern[0] != '\n', endsInSpace(e.OldText) && !strings.HasSuffix(pattern, lf)
	return slices.DeleteFunc(starts, func(start int) bool {
		return !isBoundary(squeezed, start, start-1, spaceBefore) || !isBoundary(squeezed, start+len(pattern), start+len(pattern), spaceAfter)
	})
}

// isBoundary reports whether a match may start or end at offset. outside is the byte next to the match.
func isBoundary(text string, offset, outside int, wantSpace bool) bool {
	if offset == 0 || offset == len(text) {
		return true
	}
	if wantSpace {
		return text[outside] == ' ' || text[outside] == '\n'
	}
	before, _ := utf8.DecodeLastRuneInString(text[:offset])
	after, _ := utf8.DecodeRuneInString(text[offset:])
	return !isWordRune(before) || !isWordRune(after)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func endsInSpace(text string) bool { return strings.TrimRightFunc(text, unicode.IsSpace) != text }

// spanOf finds a match of the squeezed text in the real one, and reports
// whether it takes in the indentation of its first line.
func (e Edit) spanOf(text, squeezed string, loose span) (match span, wholeFirstLine bool) {
	match = span{unsqueeze(text, squeezed, loose.start), unsqueeze(text, squeezed, loose.end)}
	if squeezed[loose.start] == '\n' {
		line := text[match.start : match.start+strings.IndexByte(text[match.start:], '\n')+1]
		match.start += len(withoutEnding(line))
		return match, false
	}
	deletesLines := e.NewText == "" && strings.HasSuffix(e.OldText, lf)
	if (loose.start == 0 || squeezed[loose.start-1] == '\n') && (indentOf(e.OldText) != "" || deletesLines) {
		return match, true
	}
	match.start += len(indentOf(text[match.start:match.end]))
	return match, false
}

// squeeze trims each line and leaves one space between its words.
func squeeze(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		separator := ""
		for word := range strings.FieldsSeq(line) {
			out.WriteString(separator)
			out.WriteString(word)
			separator = " "
		}
		if strings.HasSuffix(line, lf) {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// unsqueeze returns the first offset in text that has the same words and lines before it as offset has in squeezed.
func unsqueeze(text, squeezed string, offset int) int {
	position := 0
	for range strings.Count(squeezed[:offset], lf) {
		position += strings.IndexByte(text[position:], '\n') + 1
	}
	for word := range strings.FieldsSeq(squeezed[strings.LastIndexByte(squeezed[:offset], '\n')+1 : offset]) {
		position += len(indentOf(text[position:])) + len(word)
	}
	return position
}

// restyle returns the wanted lines with the whitespace that the file has where
// the old lines have theirs. It fails if an indentation cannot be worked out.
func restyle(actual, old, wanted []string, wholeFirstLine bool) ([]string, bool) {
	var styled []string
	if !wholeFirstLine {
		styled = append(styled, respace(actual[0], old[0], wanted[0], indentOf(strings.TrimPrefix(wanted[0], indentOf(old[0])))))
		actual, old, wanted = actual[1:], old[1:], wanted[1:]
	}
	indents := newIndenter(actual, old, wanted)
	for i, pair := range pairLines(old, wanted) {
		line := wanted[i]
		switch {
		case pair >= 0 && line == old[pair]:
			line = actual[pair]
		case isBlank(line):
		case pair >= 0 && !isBlank(old[pair]) && indentOf(line) == indentOf(old[pair]):
			line = respace(actual[pair], old[pair], line, indentOf(actual[pair]))
		default:
			var ok bool
			if line, ok = indents.apply(line); !ok {
				return nil, false
			}
		}
		styled = append(styled, line)
	}
	return styled, true
}

// respace returns wanted after indent, with the file's gaps between the words that it shares with old.
func respace(actual, old, wanted, indent string) string {
	actualParts, oldParts, wantedParts := wordsAndGaps(actual), wordsAndGaps(old), wordsAndGaps(wanted)
	head, tail := sharedEnds(oldParts, wantedParts)
	if head == len(oldParts) && head > 0 && len(wantedParts) > head {
		head-- // the file may end the line where wanted goes on
	}
	parts := slices.Concat(actualParts[:head], wantedParts[head:len(wantedParts)-tail], actualParts[len(actualParts)-tail:])
	return indent + strings.Join(parts, "")
}

// wordsAndGaps splits a line into each word and the whitespace after it.
func wordsAndGaps(line string) []string {
	var parts []string
	rest := line[len(indentOf(line)):]
	for word := range strings.FieldsSeq(line) {
		gap := indentOf(rest[len(word):])
		parts = append(parts, word, gap)
		rest = rest[len(word)+len(gap):]
	}
	return parts
}

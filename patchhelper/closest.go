package patchhelper

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLinesShown  = 24
	maxLineShown   = 240 // bytes
	maxVotesALine  = 8
	leastSimilar   = 0.3
	maxDifferences = 3
)

// describeClosestIn is describeClosest for a text that is not yet split.
func describeClosestIn(text string, wanted []string) string {
	if countLines(text) > maxFileLines {
		return "It has too many lines to look for similar ones; search it with repo_query."
	}
	return describeClosest(splitLines(text), wanted)
}

// describeClosest shows the lines that are most like the wanted ones and says
// how they differ, so that the caller need not read the file again.
func describeClosest(lines, wanted []string) string {
	for len(wanted) > 1 && isBlank(wanted[0]) {
		wanted = wanted[1:]
	}
	for len(wanted) > 1 && isBlank(wanted[len(wanted)-1]) {
		wanted = wanted[:len(wanted)-1]
	}
	start, ok := closestStart(lines, wanted)
	if !ok {
		return "Nothing in it is similar; check the path, or read the file again."
	}
	first, column, differences := differencesAt(lines, wanted, start, true)
	if len(differences) == 0 {
		first, column, differences = differencesAt(lines, wanted, start, false)
	}
	from := max(start-1, first-maxLinesShown/2, 0)
	var out strings.Builder
	out.WriteString("The closest lines are:\n")
	for i := from; i < min(start+len(wanted)+2, from+maxLinesShown, len(lines)); i++ {
		focus := 0
		if i == first {
			focus = column
		}
		fmt.Fprintf(&out, "%d|%s\n", i+1, Clip(withoutEnding(lines[i]), focus, maxLineShown))
	}
	return out.String() + strings.Join(append(differences, "Copy the text from these lines."), " ")
}

// closestStart returns the index at which the wanted lines fit best. It may be negative.
func closestStart(lines, wanted []string) (int, bool) {
	longest := 0
	for i, line := range wanted {
		if len(strings.TrimSpace(line)) > len(strings.TrimSpace(wanted[longest])) {
			longest = i
		}
	}
	best, bestScore := 0, 0.0
	for _, start := range []int{mostVotedStart(lines, wanted), mostSimilarLine(lines, wanted[longest]) - longest} {
		score, weight := 0.0, 1.0
		for i, line := range wanted[:min(len(wanted), 10*maxLinesShown)] {
			if start+i >= 0 && start+i < len(lines) {
				score += float64(len(line)) * newPairSet(line).similarity(lines[start+i])
			}
			weight += float64(len(line))
		}
		if score/weight > bestScore {
			best, bestScore = start, score/weight
		}
	}
	return best, bestScore >= leastSimilar/float64(min(len(wanted), 3))
}

// mostVotedStart lets each line that both have vote for the start that would align it.
func mostVotedStart(lines, wanted []string) int {
	places := map[string][]int{}
	for i, line := range wanted {
		if key := strings.TrimSpace(line); len(places[key]) < maxVotesALine {
			places[key] = append(places[key], i)
		}
	}
	votes := make([]int, len(wanted)+len(lines))
	best := len(wanted)
	for i, line := range lines {
		key := strings.TrimSpace(line)
		for _, place := range places[key] {
			slot := len(wanted) + i - place
			if votes[slot] += len(key); best == len(votes) || votes[slot] > votes[best] {
				best = slot
			}
		}
	}
	return best - len(wanted)
}

func mostSimilarLine(lines []string, wanted string) int {
	pairs := newPairSet(wanted)
	best, bestScore := 0, 0.0
	for i, line := range lines {
		if score := pairs.similarity(line); score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// pairSet holds the pairs of neighbouring bytes in a line, hashed.
type pairSet struct {
	seenIn   [4096]int32 // 0 if absent, else the last comparison that met the pair
	round    int32
	distinct int
	line     string
}

func pairSlot(text string, i int) int { return (int(text[i-1])*67 + int(text[i])) % 4096 }

func newPairSet(line string) *pairSet {
	line = strings.TrimSpace(line)
	set := &pairSet{round: 1, line: line}
	for i := 1; i < len(line); i++ {
		if slot := pairSlot(line, i); set.seenIn[slot] == 0 {
			set.seenIn[slot] = 1
			set.distinct++
		}
	}
	return set
}

// similarity is the share of the set's pairs that line has, less a little for a different length.
func (s *pairSet) similarity(line string) float64 {
	if line = strings.TrimSpace(line); line == s.line {
		return 1
	}
	s.round++
	shared := 0
	for i := 1; i < len(line); i++ {
		if slot := pairSlot(line, i); s.seenIn[slot] != 0 && s.seenIn[slot] != s.round {
			s.seenIn[slot] = s.round
			shared++
		}
	}
	fit := float64(min(len(line), len(s.line))) / float64(max(len(line), len(s.line), 1))
	return float64(shared) / float64(max(s.distinct, 1)) * (0.7 + 0.3*fit)
}

// differencesAt explains the first few lines that differ, and returns the index and column of the first.
func differencesAt(lines, wanted []string, start int, wordsOnly bool) (first, firstColumn int, differences []string) {
	first = start
	for i, want := range wanted {
		if start+i < 0 || start+i >= len(lines) || len(differences) == maxDifferences {
			continue
		}
		line := withoutEnding(lines[start+i])
		isEdge := i == 0 && strings.HasSuffix(line, want) || i == len(wanted)-1 && strings.HasPrefix(line, want)
		if line == want || isEdge && want != "" || wordsOnly && squeeze(line) == squeeze(want) {
			continue
		}
		if wordsOnly {
			want = want[len(indentOf(want)):]
		}
		column, have, sent := firstDifference(line, want, wordsOnly)
		if len(differences) == 0 {
			first, firstColumn = start+i, column
		}
		differences = append(differences, fmt.Sprintf("Line %d, column %d has %s where you sent %s.",
			start+i+1, utf8.RuneCountInString(line[:column])+1, nameStart(have), nameStart(sent)))
		if isBlank(line) != isBlank(want) || newPairSet(want).similarity(line) < leastSimilar {
			break // a line is missing or extra, so the rest no longer line up
		}
	}
	return first, firstColumn, differences
}

// firstDifference returns where line and want part, and the rest of each. want may start within the line.
func firstDifference(line, want string, skipIndent bool) (column int, have, sent string) {
	skipped := 0
	if skipIndent {
		skipped = len(indentOf(line))
	}
	if head := want[:min(len(want), 4)]; !isBlank(head) && indentOf(want) == "" {
		skipped = max(strings.Index(line, head), skipped)
	}
	shared := 0
	for skipped+shared < len(line) && shared < len(want) && line[skipped+shared] == want[shared] {
		shared++
	}
	for shared > 0 && shared < len(want) && !utf8.RuneStart(want[shared]) {
		shared--
	}
	return skipped + shared, line[skipped+shared:], want[shared:]
}

// nameStart names how text starts, in words when that would not show.
func nameStart(text string) string {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return "the end of the line"
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X, which is not UTF-8 (name the file's encoding in fs_edit),", text[0])
	case r == ' ' || r == '\t':
		return nameRun(text)
	case r == '\r':
		return "a carriage return"
	case unicode.IsSpace(r):
		return fmt.Sprintf("a no-break or other special space (%U)", r)
	case unicode.IsMark(r):
		return fmt.Sprintf("a combining mark (%U)", r)
	case !unicode.IsGraphic(r):
		return fmt.Sprintf("an invisible character (%U)", r)
	case r >= utf8.RuneSelf:
		return fmt.Sprintf("%q (%U)", string(r), r)
	}
	return fmt.Sprintf("%q", Clip(text, 0, 24))
}

func nameRun(text string) string {
	name := "space"
	if text[0] == '\t' {
		name = "tab"
	}
	count := len(text) - len(strings.TrimLeft(text, text[:1]))
	if count == len(text) {
		name = "trailing " + name
	}
	if count == 1 {
		return "a " + name
	}
	return fmt.Sprintf("%d %ss", count, name)
}

// Clip shortens a line to about limit bytes around the offset focus, never
// inside a character, and marks each cut with an ellipsis.
func Clip(line string, focus, limit int) string {
	if len(line) <= limit {
		return line
	}
	start := max(min(focus-limit/3, len(line)-limit), 0)
	end := start + limit
	for i := 0; i < utf8.UTFMax && start > 0 && !utf8.RuneStart(line[start]); i++ {
		start--
	}
	for i := 0; i < utf8.UTFMax && end < len(line) && !utf8.RuneStart(line[end]); i++ {
		end--
	}
	clipped := line[start:end]
	if start > 0 {
		clipped = "…" + clipped
	}
	if end < len(line) {
		clipped += "…"
	}
	return clipped
}

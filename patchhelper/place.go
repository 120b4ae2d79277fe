package patchhelper

import (
	"fmt"

	"codehands/policy/fault"
)

// placement is a hunk and the lines [start, end) that it stands for.
type placement struct {
	hunk
	number     int
	start, end int
	tolerance  tolerance
	pinned     bool // by a line number or the end of the file

	anchorTolerance tolerance // of the outermost anchor
	afterAnchors    int
}

// place puts each hunk at its first match after the one before, then makes sure that there was no choice.
func place(lines []string, hunks []hunk) ([]placement, error) {
	s := newSeeker(lines, hunks)
	budget := s.budget
	placements, err := s.placeAll(hunks)
	if err == nil {
		err = s.refuseAlternatives(placements)
	}
	if s.budget < 0 && s.onParts > budget/2 {
		return nil, fault.New(fault.LimitReached, "too many @@ lines quote only part of a line, and each needs a search of the file; quote whole lines, or split the patch")
	}
	if s.budget < 0 {
		return nil, fault.New(fault.LimitReached, "the file repeats itself too much to place these hunks; add an @@ line that occurs once, or use fs_edit")
	}
	return placements, err
}

func (s *seeker) placeAll(hunks []hunk) ([]placement, error) {
	placements := make([]placement, len(hunks))
	cursor := 0
	for i, h := range hunks {
		h = s.heedHeading(h, cursor)
		at, missing := s.placeFrom(h, cursor)
		if missing != nil {
			return nil, fmt.Errorf("hunk %d: %w", i+1, s.notFound(h, missing, cursor))
		}
		at.number = i + 1
		placements[i] = at
		if !at.onlyAppends() {
			cursor = at.end
		}
	}
	return placements, nil
}

// heedHeading makes a hunk's heading its anchor if it has no line number, and
// drops a number that lies above the heading.
func (s *seeker) heedHeading(h hunk, cursor int) hunk {
	heading, old := []string{h.heading}, h.side('+')
	switch {
	case h.heading == "":
	case h.numbered:
		line, found := s.find(heading, 0, len(s.lines), ignoringIndentation)
		h.numbered = !found || len(old) == 0 || line < h.index+len(old)
	default:
		anchored := h
		anchored.anchors = heading
		if _, missing := s.placeFrom(anchored, cursor); missing == nil || len(old) == 0 {
			return anchored
		}
	}
	return h
}

// onlyAppends reports whether the hunk adds to the end of the file for want of
// any other place. Such a hunk may come anywhere in the patch.
func (at placement) onlyAppends() bool {
	return at.start == at.end && len(at.anchors) == 0 && !at.numbered
}

// placeFrom returns the hunk's first place at or after cursor, or the lines that it could not find.
func (s *seeker) placeFrom(h hunk, cursor int) (at placement, missing []string) {
	at.hunk = h
	for i, anchor := range h.anchors {
		line, t, ok := s.findBest([]string{anchor}, cursor, len(s.lines))
		if !ok {
			line, ok = s.findPart(anchor, cursor)
		}
		if !ok {
			return at, []string{anchor}
		}
		if cursor = line + 1; i == 0 {
			at.anchorTolerance = t
		}
	}
	if at.afterAnchors = cursor; s.placeLines(&at, cursor) {
		return at, nil
	}
	// A blank line after a hunk often only separates it from the next.
	if last := len(h.lines) - 1; last > 0 && h.lines[last] == (hunkLine{' ', ""}) {
		if at.lines = h.lines[:last]; s.placeLines(&at, cursor) {
			return at, nil
		}
	}
	// The anchor may be repeated as the first line of context.
	if at.lines = h.lines; len(h.anchors) > 0 && s.placeLines(&at, cursor-1) {
		return at, nil
	}
	return at, append([]string{}, h.side('+')...)
}

func (s *seeker) placeLines(at *placement, cursor int) bool {
	old := at.side('+')
	from, to := cursor, len(s.lines)
	switch {
	case at.atEnd, len(old) == 0 && !at.numbered && len(at.anchors) == 0:
		from, at.pinned = len(s.lines)-len(old), true
	case at.numbered && len(old) == 0:
		from, at.pinned = at.index, true
	case at.numbered && at.index >= cursor && at.index < to:
		if _, at.pinned = s.find(old, at.index, at.index+len(old), exactly); at.pinned {
			from = at.index
		}
	}
	ok := from >= cursor && from <= to
	if at.start = from; ok && len(old) > 0 {
		at.start, at.tolerance, ok = s.findBest(old, from, to)
	}
	at.end = at.start + len(old)
	return ok
}

func (s *seeker) notFound(h hunk, missing []string, cursor int) error {
	if len(missing) == 0 {
		return fault.New(NoMatch, "it adds after line %d, which is out of order or past the file's %d lines; give it context lines", h.index, len(s.lines))
	}
	if start, _, elsewhere := s.findBest(missing, 0, len(s.lines)); elsewhere {
		if h.atEnd && start >= cursor {
			return fault.New(NoMatch, "it is marked as ending the file, but its lines are at line %d of %d; remove the mark", start+1, len(s.lines))
		}
		return fault.New(NoMatch, "it starts at line %d, but must come after its @@ line and the hunk before it; "+
			"put hunks in file order, and join those that share lines", start+1)
	}
	if len(missing) == 1 && len(h.anchors) > 0 && missing[0] == h.anchors[len(h.anchors)-1] {
		return fault.New(NoMatch, "its @@ line is neither a line of the file nor part of just one. %s", describeClosest(s.lines, missing))
	}
	return fault.New(NoMatch, "its context and - lines are not in the file. %s", describeClosest(s.lines, missing))
}

// refuseAlternatives looks for a later place for each hunk that would leave
// the next one where it is. If there is none, no other placement exists.
func (s *seeker) refuseAlternatives(placements []placement) error {
	var next *placement
	for i := len(placements) - 1; i >= 0; i-- {
		at := &placements[i]
		if other, ok := s.alternative(at, next); ok {
			return fault.New(AmbiguousMatch, "hunk %d fits at line %d and at line %d; add context lines, or an @@ line that names the enclosing function or section",
				at.number, at.start+1, other+1)
		}
		if !at.onlyAppends() {
			next = at
		}
	}
	return nil
}

// alternative returns a second start for a hunk. One with an anchor means the
// first match after it, so only a repeat of the anchor gives it a choice; under
// an outer anchor, the same goes for the inner ones.
func (s *seeker) alternative(at, next *placement) (int, bool) {
	if at.pinned {
		return 0, false
	}
	limit := len(s.lines)
	if next != nil {
		limit = next.start
	}
	start, ok := s.laterStart(at, limit)
	if !ok || next == nil {
		return start, ok
	}
	moved, missing := s.placeFrom(next.hunk, start+at.end-at.start)
	return start, missing == nil && moved.start == next.start
}

func (s *seeker) laterStart(at *placement, limit int) (int, bool) {
	if len(at.anchors) == 0 {
		return s.find(at.side('+'), at.start+1, limit, at.tolerance)
	}
	repeat, ok := s.find(at.anchors[:1], max(at.start, at.afterAnchors), limit, at.anchorTolerance)
	if !ok {
		return 0, false
	}
	other, missing := s.placeFrom(at.hunk, repeat)
	return other.start, missing == nil && other.end <= limit && other.tolerance <= at.tolerance
}

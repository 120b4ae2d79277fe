package patchhelper

import (
	"iter"
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// change replaces the lines [Start, End) of one text by [ReplStart, ReplEnd) of another.
type change = lcs.Diff

// lcsReach is about how many differing lines lcs.DiffLines follows before it
// calls all that is left one change.
const lcsReach = 50

const (
	comparedAtOnce = 500_000 // lines of each text
	// maxRetries is enough for a million lines that repeat and change throughout.
	// Past it, a diff counts such lines as one change.
	maxRetries = 2_000_000 / lcsReach
)

// comparison finds changed lines in near-linear time. The short-sighted lcs
// runs first; what it leaves is cut at lines that occur once on each side, and
// the pieces go to lcs again.
type comparison struct {
	before, after []string
	changes       []change
	retries       int
}

// compareLines returns the changes that turn before into after, in order.
func (c *comparison) compareLines(before, after []string) []change {
	c.before, c.after, c.changes = before, after, nil
	for _, rough := range c.shortest(change{End: len(before), ReplEnd: len(after)}) {
		for _, piece := range c.cutAtUniqueLines(rough) {
			c.refine(piece)
		}
	}
	return c.changes
}

// compareTexts is compareLines for texts of any length, a stretch at a time.
func compareTexts(before, after string) iter.Seq[change] {
	return func(yield func(change) bool) {
		a, b := lineCursor{rest: before}, lineCursor{rest: after}
		shared := comparison{retries: min((countLines(before)+countLines(after))/lcsReach, maxRetries)}
		var old, next []string
		for a.rest != "" || b.rest != "" {
			old, next = a.peek(old, comparedAtOnce), b.peek(next, comparedAtOnce)
			resume := anchor{len(old), len(next)}
			for _, c := range shared.compareLines(old, next) {
				// A change near the end may come only from where the stretch was cut.
				if max(c.Start, c.ReplStart) > comparedAtOnce*3/4 {
					resume = anchor{c.Start, c.ReplStart}
					break
				}
				if !yield(shifted(c, a.at, b.at)) {
					return
				}
			}
			a.advance(a.at + resume.before)
			b.advance(b.at + resume.after)
		}
	}
}

func shifted(c change, before, after int) change {
	return change{Start: c.Start + before, End: c.End + before, ReplStart: c.ReplStart + after, ReplEnd: c.ReplEnd + after}
}

// sharedEnds returns how many items at the start, and then at the end, are the same in both.
func sharedEnds[T comparable](a, b []T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// pairLines returns, for each line of after, the line of before that it keeps
// or takes the place of. An added line gets the one before it, which may be -1.
func pairLines(before, after []string) []int {
	pairs := make([]int, 0, len(after))
	shift, whole := 0, comparison{retries: (len(before) + len(after)) / lcsReach}
	for _, c := range whole.compareLines(before, after) {
		for len(pairs) < c.ReplEnd {
			pairs = append(pairs, min(len(pairs)+shift, c.End-1))
		}
		shift = c.End - c.ReplEnd
	}
	for len(pairs) < len(after) {
		pairs = append(pairs, len(pairs)+shift)
	}
	return pairs
}

func isOneSided(c change) bool { return c.Start == c.End || c.ReplStart == c.ReplEnd }

func isWithinReach(c change) bool {
	return isOneSided(c) || c.End-c.Start+c.ReplEnd-c.ReplStart < lcsReach
}

func (c *comparison) shortest(region change) []change {
	head, tail := sharedEnds(c.before[region.Start:region.End], c.after[region.ReplStart:region.ReplEnd])
	region = change{Start: region.Start + head, End: region.End - tail, ReplStart: region.ReplStart + head, ReplEnd: region.ReplEnd - tail}
	switch lines := region.End - region.Start + region.ReplEnd - region.ReplStart; {
	case lines == 0:
		return nil
	case lines == 2 || isOneSided(region):
		return []change{region}
	}
	found := lcs.DiffLines(c.before[region.Start:region.End], c.after[region.ReplStart:region.ReplEnd])
	for i := range found {
		found[i] = shifted(found[i], region.Start, region.ReplStart)
	}
	return found
}

func (c *comparison) refine(region change) {
	for _, found := range c.shortest(region) {
		if found == region || isWithinReach(found) || c.retries == 0 {
			c.changes = append(c.changes, found)
			continue
		}
		c.retries--
		c.refine(found)
	}
}

// anchor is a line's index on each side.
type anchor struct{ before, after int }

func (c *comparison) cutAtUniqueLines(region change) []change {
	if isWithinReach(region) {
		return []change{region}
	}
	var pieces []change
	for _, at := range longestRising(c.uniqueLines(region)) {
		if at.before > region.Start || at.after > region.ReplStart {
			pieces = append(pieces, change{Start: region.Start, End: at.before, ReplStart: region.ReplStart, ReplEnd: at.after})
		}
		region.Start, region.ReplStart = at.before+1, at.after+1
	}
	return append(pieces, region)
}

// uniqueLines returns the lines that occur exactly once on each side, in the order of the first.
func (c *comparison) uniqueLines(region change) []anchor {
	const unseen, repeated = -1, -2
	first := make(map[string]int, region.End-region.Start)
	var candidates []anchor
	for i := region.Start; i < region.End; i++ {
		if known, seen := first[c.before[i]]; seen {
			candidates[known].after = repeated
			continue
		}
		first[c.before[i]] = len(candidates)
		candidates = append(candidates, anchor{i, unseen})
	}
	for i := region.ReplStart; i < region.ReplEnd; i++ {
		known, seen := first[c.after[i]]
		switch {
		case seen && candidates[known].after == unseen:
			candidates[known].after = i
		case seen:
			candidates[known].after = repeated
		}
	}
	return slices.DeleteFunc(candidates, func(a anchor) bool { return a.after < 0 })
}

// longestRising returns the most anchors that are in the same order on both sides.
func longestRising(anchors []anchor) []anchor {
	var tails []int // tails[n] ends the best run of n+1 anchors so far
	previous := make([]int, len(anchors))
	for i, a := range anchors {
		n := sort.Search(len(tails), func(n int) bool { return anchors[tails[n]].after > a.after })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	run := make([]anchor, len(tails))
	for n := len(tails) - 1; n >= 0; n-- {
		run[n] = anchors[tails[n]]
		if n > 0 {
			tails[n-1] = previous[tails[n]]
		}
	}
	return run
}

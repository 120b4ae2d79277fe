package config

import (
	"fmt"
	"strings"
)

// Suggest words the next step after a mistyped name: the choice that was
// probably meant, or else all of them.
func Suggest(typed string, choices []string) string {
	best, bestScore := "", 0.45
	for _, choice := range choices {
		if score := likeness(typed, choice); score > bestScore {
			best, bestScore = choice, score
		}
	}
	if best == "" {
		return "use one of: " + strings.Join(choices, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// likeness is the share of neighbouring letters that two names have in common, in either order.
func likeness(a, b string) float64 {
	ours, theirs := letterPairs(a), letterPairs(b)
	shared := 0
	for pair := range ours {
		if theirs[pair] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(ours)+len(theirs))
}

func letterPairs(name string) map[[2]rune]bool {
	pairs := map[[2]rune]bool{}
	previous := ' '
	for _, letter := range strings.ToLower(name) + " " {
		pairs[[2]rune{min(previous, letter), max(previous, letter)}] = true
		previous = letter
	}
	return pairs
}

// Package nearmatch finds the file names that a mistyped one was meant to be.
package nearmatch

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxSuggestions = 3
	maxNameBytes   = 255
)

// Advice suggests paths for folder/name/rest, where the folder holds choices
// but not name. It is empty if nothing is near.
func Advice(folder, name, rest string, choices []string) string {
	var suggestions []string
	for _, near := range nearest(name, choices) {
		suggestion := `"` + path.Join(folder, near, rest) + `"`
		if looksAlike := fold(near) == fold(name) && !strings.EqualFold(near, name); looksAlike {
			suggestion += fmt.Sprintf(" (it only looks the same: its name is %s)", strconv.QuoteToASCII(near))
		}
		suggestions = append(suggestions, suggestion)
	}
	if suggestions == nil {
		return ""
	}
	return "did you mean " + strings.Join(suggestions, " or ") + "?"
}

// nearest returns the choices that are as near to name as any, if that is near at all.
func nearest(name string, choices []string) (best []string) {
	if len(name) > maxNameBytes {
		return nil
	}
	wanted := fold(name)
	limit := min(3, max(1, len(stem(wanted))/4))
	for _, choice := range choices {
		folded := fold(choice)
		apart := distance([]rune(wanted), []rune(folded), limit)
		if apart > 1 && stem(folded) == stem(wanted) {
			apart = 1
		}
		if choice == name || apart > limit {
			continue
		} else if apart < limit {
			best, limit = nil, apart
		}
		best = append(best, choice)
	}
	return best[:min(len(best), maxSuggestions)]
}

func stem(name string) string {
	if ext := path.Ext(name); ext != name {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// fold gives one spelling to names that look alike on a screen, or differ in case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Dash, r):
			return '-'
		case r == '‘' || r == '’':
			return '\''
		case r == '“' || r == '”':
			return '"'
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// distance counts the letters to add, drop, replace or swap. Past limit it may give up.
func distance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a) + len(b)
	} else if limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}

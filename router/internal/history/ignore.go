package history

import (
	"path"
	"slices"
	"strings"
)

const (
	ignoreFile = ".gitignore"
	// maxIgnoreBytes is how much of one ignore file is obeyed.
	maxIgnoreBytes = 256 << 10
)

// ignoreRule is one line of an ignore file, as a pattern for each path segment.
type ignoreRule struct {
	segments []string
	negated  bool
}

// ignoreRules holds the rules of each folder that has an ignore file. Only
// folders are ever judged, since small ignored files are covered anyway.
type ignoreRules map[string][]ignoreRule

func parseIgnore(text string) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		pattern := strings.TrimRight(line, " ")
		if strings.HasSuffix(pattern, `\`) && pattern != line {
			pattern += " "
		}
		if strings.HasPrefix(pattern, "#") {
			continue
		}
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern = strings.TrimSuffix(pattern, "/"); pattern == "" {
			continue
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + strings.ReplaceAll(pattern, "**", "*")
		} else if strings.HasSuffix(pattern, "/**") {
			pattern += "/*" // what is inside, and not the folder itself
		}
		pattern = strings.ReplaceAll(strings.TrimPrefix(pattern, "/"), "[!", "[^")
		rules = append(rules, ignoreRule{strings.Split(pattern, "/"), negated})
	}
	return rules
}

// ignores judges a folder whose parent is not ignored. The last matching line
// of the nearest ignore file decides.
func (r ignoreRules) ignores(folder string) bool {
	parent, name := split(folder)
	if strings.EqualFold(name, ".git") {
		return true
	}
	for names := []string{name}; ; {
		for _, rule := range slices.Backward(r[parent]) {
			if matchSegments(rule.segments, names) {
				return !rule.negated
			}
		}
		if parent == "." {
			// A project inside a larger repository has no rule of its own for this.
			return name == "node_modules"
		}
		var above string
		parent, above = split(parent)
		names = slices.Insert(names, 0, above)
	}
}

// matchSegments only ever goes back to the latest "**", so no pattern is slow.
func matchSegments(patterns, names []string) bool {
	star, resume := -1, 0
	p, n := 0, 0
	for n < len(names) {
		switch {
		case p < len(patterns) && patterns[p] == "**":
			star, resume = p, n
			p++
		case p < len(patterns) && matchName(patterns[p], names[n]):
			p++
			n++
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return p == len(patterns)
}

func matchName(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // git lets a malformed pattern match nothing too
	return matched
}

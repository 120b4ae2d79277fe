package repo

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"codehands/policy/fault"
)

const (
	maxGlobAlternatives = 256
	maxGlobStars        = 12
)

// glob chooses files. One with no slash matches a name at any depth. The zero value matches all.
type glob struct {
	pattern  string
	negated  bool
	anyDepth bool
}

func parseGlob(text string) (glob, error) {
	var g glob
	text, g.negated = strings.CutPrefix(text, "!")
	if folder, isFolder := strings.CutSuffix(text, "/"); isFolder && strings.Contains(folder, "/") {
		text += "**"
	} else if isFolder {
		text = "**/" + text + "**"
	}
	g.anyDepth = !strings.Contains(text, "/")
	g.pattern = strings.TrimPrefix(strings.TrimPrefix(text, "./"), "/")
	alternatives := 1
	for _, group := range strings.Split(text, "{")[1:] {
		alternatives = min(alternatives*(strings.Count(group, ",")+1), maxGlobAlternatives+1)
	}
	if alternatives > maxGlobAlternatives || strings.Count(text, "*") > maxGlobStars*max(strings.Count(text, ","), 1) {
		return g, fault.New(fault.InvalidArgument, "the glob has over %d alternatives or %d stars; simplify it", maxGlobAlternatives, maxGlobStars)
	}
	if !doublestar.ValidatePattern(g.pattern) {
		return g, fault.New(fault.InvalidArgument, "%q is not a valid glob; close each [ and {, as in src/**/*.{ts,tsx}", text)
	}
	return g, nil
}

// matches takes a pattern with a slash as relative to the workspace or to dir.
// A negated one that names a folder leaves out all that is in it.
func (g glob) matches(dir, rel string) bool {
	if !g.negated {
		return g.pattern == "" || g.names(dir, rel)
	}
	for ; rel != "." && rel != "/"; rel = path.Dir(rel) {
		if g.names(dir, rel) {
			return false
		}
	}
	return true
}

func (g glob) names(dir, rel string) bool {
	if g.anyDepth {
		return doublestar.MatchUnvalidated(g.pattern, path.Base(rel))
	}
	inner, nested := strings.CutPrefix(rel, dir+"/")
	return doublestar.MatchUnvalidated(g.pattern, rel) || nested && doublestar.MatchUnvalidated(g.pattern, inner)
}

// flags spare rg the files whose names cannot match. They use a file type,
// because rg's own --glob would override the ignore files.
func (g glob) flags() []string {
	name := path.Base(g.pattern)
	if g.pattern == "" || g.negated || strings.ContainsAny(name, `:[\`) || strings.Contains(name, "**") ||
		strings.Count(name, "{") > 1 || strings.Count(name, "{") != strings.Count(name, "}") ||
		strings.Index(name, "}") < strings.Index(name, "{") || strings.Contains(name, "{,") || strings.Contains(name, ",}") {
		return nil
	}
	return []string{"--type-add=wanted:" + name, "--type=wanted"}
}

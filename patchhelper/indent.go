package patchhelper

import (
	"cmp"
	"strings"
	"unicode"
)

const usualTabWidth = 4

// indentOf returns the whitespace that text starts with, within its first line.
func indentOf(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }))]
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// indentation is how a caller indented something, and how the file does.
type indentation struct{ sent, actual string }

// indenter translates a caller's indentation into the file's, going by the lines that both have.
type indenter struct {
	known   map[string]string
	base    indentation // the shallowest
	step    indentation // one unit of depth
	differs bool
	guessed bool // nothing shows how the depths relate
}

func newIndenter(actual, old, wanted []string) indenter {
	in := indenter{known: map[string]string{}}
	var deepest indentation
	for i, line := range old {
		if isBlank(line) {
			continue
		}
		seen := indentation{indentOf(line), indentOf(actual[i])}
		if len(in.known) == 0 || len(seen.sent) < len(in.base.sent) {
			in.base = seen
		}
		if len(in.known) == 0 || len(seen.sent) > len(deepest.sent) {
			deepest = seen
		}
		in.known[seen.sent] = seen.actual
		in.differs = in.differs || seen.sent != seen.actual
	}
	sent := len(deepest.sent) - len(in.base.sent)
	if deeper, ok := strings.CutPrefix(deepest.actual, in.base.actual); ok && sent > 0 && deeper != "" {
		in.step = smallestStep(deepest.sent[len(in.base.sent):], deeper)
	} else {
		in.step, in.guessed = in.stepFromOneDepth(wanted)
	}
	return in
}

// smallestStep reduces two indentations of the same depth to their lowest terms.
func smallestStep(sent, actual string) indentation {
	divisor, rest := len(sent), len(actual)
	for rest > 0 {
		divisor, rest = rest, divisor%rest
	}
	if strings.Trim(actual, " \t") != "" {
		divisor = 1
	}
	return indentation{sent[:len(sent)/divisor], actual[:len(actual)/divisor]}
}

func (in indenter) stepFromOneDepth(wanted []string) (step indentation, guessed bool) {
	sample, width := in.base.sent, 0
	for _, line := range wanted {
		indent := indentOf(line)
		sample = cmp.Or(sample, indent)
		if gap := max(len(indent)-len(in.base.sent), len(in.base.sent)-len(indent)); gap > 1 && !isBlank(line) && (width == 0 || gap < width) {
			width = gap
		}
	}
	sentTabs, actualTabs := strings.HasPrefix(sample, "\t"), strings.HasPrefix(in.base.actual, "\t")
	switch {
	case sentTabs == actualTabs && sentTabs:
		return indentation{"\t", "\t"}, false
	case sentTabs == actualTabs:
		return indentation{" ", " "}, true
	case actualTabs:
		if width == 0 || width%usualTabWidth == 0 && len(in.base.sent) != width*len(in.base.actual) {
			width = usualTabWidth
		}
		return indentation{strings.Repeat(" ", width), "\t"}, false
	case in.base.sent != "" && in.base.actual != "" && len(in.base.actual)%len(in.base.sent) == 0:
		return smallestStep(in.base.sent, in.base.actual), false
	}
	return indentation{"\t", strings.Repeat(" ", usualTabWidth)}, false
}

// swapsTabsAndSpaces reports whether the caller indents with one and the file with the other.
func (in indenter) swapsTabsAndSpaces() bool {
	for sent, actual := range in.known {
		if sent != "" && actual != "" && sent[0] != actual[0] {
			return true
		}
	}
	return false
}

// apply returns a new line with the file's indentation, or false if that is unclear.
func (in indenter) apply(line string) (string, bool) {
	sent := indentOf(line)
	if !in.differs || isBlank(line) {
		return line, true
	}
	if actual, ok := in.known[sent]; ok {
		return actual + line[len(sent):], true
	}
	depth := len(sent) - len(in.base.sent)
	steps, spare := depth/len(in.step.sent), depth%len(in.step.sent)
	if depth >= 0 {
		return in.base.actual + strings.Repeat(in.step.actual, steps) + strings.Repeat(" ", spare) + line[len(sent):], true
	}
	actual, ok := strings.CutSuffix(in.base.actual, strings.Repeat(in.step.actual, -steps))
	return actual + line[len(sent):], ok && spare == 0 && !in.guessed
}

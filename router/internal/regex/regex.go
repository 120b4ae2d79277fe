// Package regex runs a caller's regular expressions at a bounded cost. A match
// takes time in proportion to the text times the size of the compiled program.
package regex

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	maxSize = 5000
	// quickSize is the largest program that may finish a text without looking
	// at its context, which lets the engine take its short cuts.
	quickSize = 200
)

// Pattern is a compiled RE2 expression.
type Pattern struct {
	compiled *regexp.Regexp
	size     int
}

// Compile compiles source under flags such as "(?i)". An error names the next step.
func Compile(flags, source string) (*Pattern, error) {
	tree, err := syntax.Parse(flags+source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("is not an RE2 regular expression (%s); escape its punctuation with \\", strings.Replace(err.Error(), flags, "", 1))
	}
	pattern := &Pattern{size: size(tree)}
	if pattern.size > maxSize {
		return nil, fmt.Errorf("has over %d steps once its {n} repeats are written out; use * or + instead", maxSize)
	}
	pattern.compiled, err = regexp.Compile(flags + source)
	return pattern, err
}

// size is about how many instructions tree compiles to. Compiling it to find out could take 100 MB.
func size(tree *syntax.Regexp) int {
	inner := 0
	for _, part := range tree.Sub {
		inner += size(part)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpRepeat:
		return inner*max(tree.Min, tree.Max, 1) + max(tree.Max-tree.Min, 0)
	default:
		return inner + 1
	}
}

// Match reports whether text holds a match. Its only error is that of ctx.
func (p *Pattern) Match(ctx context.Context, text []byte) (bool, error) {
	if p.size <= quickSize {
		return p.compiled.Match(text), nil
	}
	return p.compiled.MatchReader(runes{ctx, bytes.NewReader(text)}) && ctx.Err() == nil, ctx.Err()
}

// Find returns the start and end of the first match, or nil. Its only error is that of ctx.
func (p *Pattern) Find(ctx context.Context, text []byte) ([]int, error) {
	if p.size <= quickSize {
		return p.compiled.FindIndex(text), nil
	}
	return p.compiled.FindReaderIndex(runes{ctx, bytes.NewReader(text)}), ctx.Err()
}

// runes is a text that ends when its context does, which is the only way to stop a match.
type runes struct {
	ctx  context.Context
	text *bytes.Reader
}

func (r runes) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}

package toolkit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// badInput is a fault in the arguments, with the way to it from the top.
type badInput struct {
	path    string // such as ".requests[2].path"
	problem string // reads on from the path: "is required; add it"
}

func (b *badInput) Error() string {
	return cmp.Or(strings.TrimPrefix(b.path, "."), "the input") + " " + b.problem
}

func problem(format string, args ...any) *badInput {
	return &badInput{problem: fmt.Sprintf(format, args...)}
}

// located puts one more step in front of the error's path.
func located(step string, err error) *badInput {
	bad, ok := errors.AsType[*badInput](err)
	if !ok {
		bad = problem("is not valid JSON (%s); send it again", brief(strings.TrimPrefix(err.Error(), "jsontext: ")))
	}
	bad.path = step + bad.path
	return bad
}

func wrongType(s *shape) error {
	switch {
	case s.fields != nil:
		return problem("must be an object; its fields are: %s", strings.Join(s.names(), ", "))
	case s.kind == kindArray, s.kind == kindInteger, s.kind == kindObject:
		return problem("must be an %s", s.kind)
	default:
		return problem("must be a %s", s.kind)
	}
}

func unknownField(name string, s *shape) error {
	valid := cmp.Or(strings.Join(s.names(), ", "), "none")
	return problem("has the unknown field %q; the valid fields are: %s", brief(name), valid)
}

// brief shortens a name that is quoted back, which may be of any size.
func brief(text string) string { return clip(text, 120) }

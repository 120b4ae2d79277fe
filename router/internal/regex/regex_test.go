package regex

import (
	"context"
	"slices"
	"strings"
	"testing"
)

func TestOnlyOutsizedProgramsAreRefused(t *testing.T) {
	for source, fits := range map[string]bool{
		`^.{0,1000}error.{0,1000}$`:      true,
		strings.Repeat("ab|cd", 819):     true,
		strings.Repeat("a{1000}", 4):     true,
		strings.Repeat("a{1000}", 5):     false,
		strings.Repeat("(.?){1000}", 2):  false,
		strings.Repeat(`\pL{1000}`, 450): false,
	} {
		if _, err := Compile("(?m)", source); (err == nil) != fits {
			t.Errorf("%.40s: %v", source, err)
		}
	}
}

// endsSoon is a context that ends once it has been asked so many times.
type endsSoon struct {
	context.Context
	left int
}

func (c *endsSoon) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestACostlyMatchStopsWithItsContext(t *testing.T) {
	pattern, _ := Compile("(?m)", `^é{300,}$`)
	text := []byte("x\n" + strings.Repeat("é", 1000) + "\ny")
	if found, err := pattern.Find(t.Context(), text); !slices.Equal(found, []int{2, 2002}) || err != nil {
		t.Errorf("found %v, %v", found, err)
	}
	if matched, err := pattern.Match(&endsSoon{t.Context(), 500}, text); matched || err == nil {
		t.Errorf("matched %v, %v", matched, err)
	}
	if _, err := pattern.Find(&endsSoon{t.Context(), 500}, text); err == nil {
		t.Error("Find went on")
	}
}

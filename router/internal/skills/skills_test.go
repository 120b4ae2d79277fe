package skills

import (
	"strings"
	"testing"
)

func FuzzDescribe(f *testing.F) {
	f.Add("---\nname: a\ndescription: |\n  b\n  c\n---\n# d")
	f.Add("---\ndescription: &a [*a, *a]\n")
	f.Add(strings.Repeat("word ", 400))
	f.Fuzz(func(t *testing.T, text string) {
		if _, description := describe([]byte(text)); len(description) > maxDescriptionBytes+len("…") || strings.Contains(description, "\n") {
			t.Errorf("a description must be one short line: %q", description)
		}
	})
}

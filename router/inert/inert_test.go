package inert

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ text, exact, line string }{
		{`git commit -m "a\nb"`, `git commit -m "a\nb"`, `git commit -m "a\nb"`},
		{"a\nb\x1b[2J\r", "a⟨newline⟩b⟨escape⟩[2J⟨return⟩", "a⟨newline⟩b⟨escape⟩[2J⟨return⟩"},
		{"Ch\u0430tGPT", "Ch⟨U+0430⟩tGPT", "Ch\u0430tGPT"},
		{"\u202e\u200b\u00a0\u009b\u3164", "⟨U+202E⟩⟨U+200B⟩⟨U+00A0⟩⟨U+009B⟩⟨U+3164⟩", "⟨U+202E⟩⟨U+200B⟩⟨U+00A0⟩⟨U+009B⟩⟨U+3164⟩"},
		{"\x9b", "⟨0x9B⟩", "⟨0x9B⟩"},
		{"⟨tab⟩", "⟨U+27E8⟩tab⟨U+27E9⟩", "⟨tab⟩"},
	} {
		if exact, line := Exact(c.text), Line(c.text); exact != c.exact || line != c.line {
			t.Errorf("%q: Exact = %s, Line = %s", c.text, exact, line)
		}
	}
	if got := Text("a\tb\r\n"); got != "a\tb⟨return⟩\n" {
		t.Errorf("Text = %q", got)
	}
}

func FuzzNothingDrivesATerminal(f *testing.F) {
	f.Add("\x1b]0;title\a\u2028\xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, shown := range []string{Exact(text), Line(text)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }) {
				t.Errorf("%q became %q", text, shown)
			}
		}
	})
}

// Package inert shows untrusted text to the owner so that it can neither drive
// a terminal nor pass for other text.
package inert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Exact is for text that the owner must judge, such as a command to approve or
// a client's name. Everything but printable ASCII is spelled out, as in ⟨U+0430⟩,
// so no two texts look the same. The result is one line.
func Exact(text string) string {
	return spell(text, func(rune) bool { return false })
}

// Line is for text that the owner only reads, such as a log. It keeps the letters
// of every language and spells out controls and invisible characters.
func Line(text string) string {
	return spell(text, visible)
}

// Text is Line for text of several lines, such as a diff. It keeps newlines and tabs.
func Text(text string) string {
	return spell(text, func(r rune) bool { return r == '\n' || r == '\t' || visible(r) })
}

func visible(r rune) bool {
	const blankBraille = '\u2800'
	return unicode.IsPrint(r) && r != blankBraille &&
		!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// spell uses brackets outside ASCII, which Exact spells out too, so that text cannot imitate its notation.
func spell(text string, keep func(rune) bool) string {
	var shown strings.Builder
	shown.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨0x%02X⟩", text[0])
		case ' ' <= r && r <= '~' || keep(r):
			shown.WriteRune(r)
		default:
			shown.WriteString("⟨" + name(r) + "⟩")
		}
		text = text[size:]
	}
	return shown.String()
}

func name(r rune) string {
	switch r {
	case '\n':
		return "newline"
	case '\r':
		return "return"
	case '\t':
		return "tab"
	case '\x1b':
		return "escape"
	}
	return fmt.Sprintf("%U", r)
}

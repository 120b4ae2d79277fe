package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fields expands a word into arguments. Globs stay as they are written.
func (t *trial) fields(word *syntax.Word) []string {
	var fields []string
	for _, choice := range braceChoices(word) {
		text := t.word(choice)
		if slices.ContainsFunc(choice.Parts, isExpansion) && !slices.ContainsFunc(choice.Parts, isQuoted) {
			fields = append(fields, strings.Fields(text)...)
		} else {
			fields = append(fields, text)
		}
	}
	return fields
}

func isExpansion(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ParamExp: // a home with a space in its name is still meant as the home
		return part.Param == nil || part.Param.Value != "HOME" && part.Param.Value != "PWD"
	case *syntax.CmdSubst:
		return true
	}
	return false
}

func isQuoted(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	}
	return false
}

// braceChoices expands {a,b} in a short literal word. Sequences stay as they
// are: no rule turns on a number, and they can be endless.
func braceChoices(word *syntax.Word) []*syntax.Word {
	const maxBytes, maxCommas = 256, 8
	text := word.Lit()
	if len(text) > maxBytes || strings.Count(text, ",") > maxCommas || strings.Contains(text, "..") {
		return []*syntax.Word{word}
	}
	split := *word
	if !strings.Contains(text, "{") || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}
	}
	var choices []*syntax.Word
	for choice, err := range expand.BracesSeq(nil, &split) {
		if err == nil {
			choices = append(choices, choice)
		}
	}
	return choices
}

func (t *trial) word(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return t.parts(word.Parts, "")
}

// parts joins the pieces of a word. A backslash escapes the given characters, or all when none are given.
func (t *trial) parts(parts []syntax.WordPart, escapable string) string {
	if !t.enter() {
		return unknown
	}
	defer func() { t.depth-- }()
	var text strings.Builder
	for _, part := range parts {
		if piece := t.part(part, escapable); t.spend(len(piece)) {
			text.WriteString(piece)
		}
	}
	return text.String()
}

func (t *trial) part(part syntax.WordPart, escapable string) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, escapable)
	case *syntax.SglQuoted:
		if !part.Dollar {
			return part.Value
		}
		text, _, _ := expand.Format(&expand.Config{}, part.Value, nil) // without arguments it cannot fail
		return text
	case *syntax.DblQuoted:
		return t.parts(part.Parts, "$`\\\"")
	case *syntax.CmdSubst:
		defer t.subshell()()
		return t.statements(part.Stmts, unknown)
	case *syntax.ProcSubst:
		defer t.subshell()()
		if strings.HasPrefix(t.statements(part.Stmts, unknown), downloaded) {
			return downloaded
		}
		return unknown
	case *syntax.ParamExp:
		t.descend(part, unknown)
		if keepsValue(part) {
			return t.variable(part.Param.Value)
		}
		return unknown
	}
	t.descend(part, unknown)
	return unknown
}

// keepsValue reports whether a set variable comes through unchanged, as in ${HOME:?}.
func keepsValue(p *syntax.ParamExp) bool {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || len(p.Modifiers) > 0 {
		return false
	}
	return p.Exp == nil || slices.Contains([]syntax.ParExpOperator{
		syntax.ErrorUnset, syntax.ErrorUnsetOrNull, syntax.DefaultUnset, syntax.DefaultUnsetOrNull,
	}, p.Exp.Op)
}

func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// joinWords quotes words so that a POSIX shell reads them back.
func joinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, needsQuotes) || i == 0 && strings.Contains(word, "=") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return !isNameRune(r) && !strings.ContainsRune("-./:=@+,%", r)
}

func isNameRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

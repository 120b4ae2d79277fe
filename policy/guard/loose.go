package guard

import (
	"strings"
)

// A scanner reads PowerShell, cmd and POSIX text that would not parse. It knows
// only quotes, variables and separators, and takes whatever stands after a
// separator or inside brackets for a command.
type scanner struct {
	trial   *trial
	dialect Dialect
	rest    string
}

func (t *trial) looseScript(text string, dialect Dialect, input string) string {
	if dialect == Cmd && strings.Contains(strings.ReplaceAll(text, " ", ""), "%0|%0") {
		t.block([]string{"%0|%0"}, forkBomb)
	}
	if dialect == PowerShell { // which takes typographic quotes and dashes for plain ones
		text = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "–", "-", "—", "-").Replace(text)
	}
	return (&scanner{t, dialect, text}).commands(input, 0)
}

// commands judges up to the closing bracket and returns the last output.
func (s *scanner) commands(input string, closer byte) string {
	if !s.trial.enter() {
		return unknown
	}
	defer func() { s.trial.depth-- }()
	piped, output := input, unknown
	for s.rest != "" && s.trial.verdict == nil {
		isText := s.dialect == PowerShell && s.skipAssignment()
		if words := s.withoutKeywords(s.words(closer)); len(words) > 0 && (!isText || strings.HasPrefix(words[0], downloaded)) {
			output = s.command(words, piped)
		}
		piped = input
		switch separator := s.next(); {
		case separator == closer:
			return output
		case separator == '|' && !s.skip("|"):
			piped = output
		}
	}
	return output
}

// skipAssignment passes over PowerShell's "$a, $b =", "name +=" or "$each in". A
// command may follow those, and it reports whether a string does instead.
func (s *scanner) skipAssignment() (ofText bool) {
	pastTarget := func(text string) string {
		isTarget := func(r rune) bool { return isNameRune(r) || strings.ContainsRune("$:.[]", r) }
		return strings.TrimLeft(strings.TrimLeftFunc(strings.TrimLeft(text, " \t"), isTarget), " \t")
	}
	rest := pastTarget(s.rest)
	for strings.HasPrefix(rest, ",") {
		rest = pastTarget(rest[1:])
	}
	for _, operator := range []string{"=", "+=", "in "} {
		if value, assigns := strings.CutPrefix(rest, operator); assigns && (operator != "in " || strings.HasPrefix(s.rest, "$")) {
			s.rest = strings.TrimLeft(value, " \t")
			return strings.HasPrefix(s.rest, "'") || strings.HasPrefix(s.rest, `"`)
		}
	}
	return false
}

func (s *scanner) command(words []string, input string) string {
	if s.dialect == PowerShell && strings.HasPrefix(words[0], downloaded) { // an expression, as in (iwr URL).Content
		return downloaded
	}
	return s.trial.run(words, input)
}

func (s *scanner) withoutKeywords(words []string) []string {
	for len(words) > 0 {
		switch first := strings.ToLower(words[0]); {
		case len(words) > 2 && words[1] == "=":
			words = words[2:]
		case s.dialect == Cmd && (first == "rem" || strings.HasPrefix(first, "::")):
			return nil
		case s.dialect == Cmd && first == "if":
			words = afterCondition(words[1:])
		case s.dialect == PowerShell && isOneOf(first, ". return throw"):
			words = words[1:]
		case s.dialect == POSIX && strings.Contains(first, "="), isOneOf(first, "if then else elif do while until ! not and or"):
			words = words[1:]
		default:
			return words
		}
	}
	return nil
}

// afterCondition skips the test of cmd's "if [not] exist FILE" or "if A==B".
func afterCondition(words []string) []string {
	for len(words) > 1 && isOneOf(strings.ToLower(words[0]), "/i not exist defined errorlevel") {
		words = words[1:]
	}
	return words[min(1, len(words)):]
}

func (s *scanner) next() byte {
	if s.rest == "" {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

func (s *scanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) until(end string) (text string) {
	text, s.rest, _ = strings.Cut(s.rest, end)
	return text
}

func (s *scanner) atSeparator(closer byte) bool {
	return s.rest == "" || s.rest[0] == closer || strings.IndexByte("\n\r&|", s.rest[0]) >= 0 || s.rest[0] == ';' && s.dialect != Cmd
}

func (s *scanner) words(closer byte) []string {
	var words []string
	for s.trial.verdict == nil {
		s.rest = strings.TrimLeft(s.rest, " \t,")
		switch {
		case s.atSeparator(closer):
			return words
		case s.dialect == PowerShell && s.skip("<#"):
			s.until("#>")
		case s.rest[0] == '#' && s.dialect != Cmd:
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' })
		case s.skip(">"):
			s.rest = strings.TrimLeft(s.rest, "> ")
			if target := s.word(closer); isRawDevice(target) {
				s.trial.block([]string{">", target}, diskWrite)
			}
		default:
			words = append(words, s.word(closer))
		}
	}
	return nil
}

func (s *scanner) word(closer byte) string {
	var word strings.Builder
	for !s.atSeparator(closer) && strings.IndexByte(" \t,>", s.rest[0]) < 0 && s.trial.verdict == nil {
		word.WriteString(s.piece())
	}
	return word.String()
}

func (s *scanner) piece() string {
	escape := [...]string{POSIX: `\`, PowerShell: "`", Cmd: "^"}[s.dialect]
	switch {
	case s.skip(escape + "\n"), s.skip(escape + "\r\n"):
		return ""
	case s.skip(escape):
		return string([]byte{s.next()})
	case s.dialect == PowerShell && s.skip("@'"):
		return s.until("\n'@")
	case s.dialect == PowerShell && s.skip(`@"`):
		return s.quoted(escape, "\n\"@")
	case s.dialect != Cmd && s.skip("'"):
		return s.until("'")
	case s.skip(`"`):
		return s.quoted(escape, `"`)
	case s.skip("("):
		return s.commands(unknown, ')')
	case s.dialect != Cmd && s.skip("{"):
		s.commands(unknown, '}')
		return unknown
	}
	return s.expansion()
}

func (s *scanner) quoted(escape, end string) string {
	var text strings.Builder
	for s.rest != "" && !s.skip(end) && s.trial.verdict == nil {
		if s.dialect != Cmd && s.skip(escape) {
			text.WriteByte(s.next())
		} else {
			text.WriteString(s.expansion())
		}
	}
	return text.String()
}

// expansion reads a variable, a substitution or else one byte.
func (s *scanner) expansion() string {
	switch {
	case s.dialect == Cmd && s.skip("%"):
		name := s.name()
		if !s.skip("%") {
			return "%" + name
		}
		return s.variable(name)
	case s.dialect == Cmd:
	case s.skip("$("):
		return s.commands(unknown, ')')
	case s.dialect == POSIX && s.skip("`"):
		return s.trial.script(s.until("`"), POSIX, unknown)
	case s.skip("${"):
		return s.variable(s.until("}"))
	case s.skip("$"):
		name := s.name()
		if strings.EqualFold(name, "env") && s.skip(":") {
			name = s.name()
		}
		return s.variable(name)
	}
	return string([]byte{s.next()})
}

func (s *scanner) name() string {
	after := strings.TrimLeftFunc(s.rest, isNameRune)
	name := s.rest[:len(s.rest)-len(after)]
	s.rest = after
	return name
}

func (s *scanner) variable(name string) string {
	value := s.trial.variable(strings.TrimPrefix(strings.ToUpper(name), "ENV:"))
	s.trial.spend(len(value))
	return value
}

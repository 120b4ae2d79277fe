package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// endOfRule, as the last word of a rule, allows no further arguments.
const endOfRule = " $"

// Words returns the program and its arguments if the command is one simple
// command in which nothing is expanded, redirected or set. Otherwise it returns nil.
func (c Checked) Words() []string {
	switch command := c.command; {
	case len(command.Env) > 0:
		return nil
	case len(command.Argv) > 0:
		return c.Argv()
	case command.Shell == POSIX:
		return literalWords(command.Script)
	case strings.ContainsFunc(command.Script, func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune(` -./:=+\`, r) }):
		return nil
	default:
		return strings.Fields(command.Script)
	}
}

func literalWords(script string) []string {
	file, err := parsePOSIX(script)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	command, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(command.Assigns) > 0 || len(statement.Redirs) > 0 || statement.Background || statement.Negated || statement.Coprocess || statement.Disown {
		return nil
	}
	var words []string
	for _, word := range command.Args {
		if !allLiteral(word.Parts, "*?[{(") || strings.HasPrefix(word.Lit(), "=") {
			return nil
		}
		words = append(words, new(trial).word(word))
	}
	return words
}

func allLiteral(parts []syntax.WordPart, special string) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			return part.Dollar
		case *syntax.DblQuoted:
			return part.Dollar || !allLiteral(part.Parts, "")
		}
		return true
	})
}

// MatchesRule reports whether an allowUnsandboxed entry covers the command: its
// words start with the entry's, or equal them if the entry ends in " $".
func MatchesRule(rules []string, command Checked) bool {
	words := command.Words()
	if len(words) == 0 || command.readsShell {
		return false
	}
	return slices.ContainsFunc(rules, func(rule string) bool {
		rule, exact := strings.CutSuffix(rule, endOfRule)
		start := literalWords(strings.TrimSuffix(rule, " *"))
		if len(start) == 0 || len(start) > len(words) || !slices.Equal(start, words[:len(start)]) {
			return false
		}
		added := words[len(start):]
		return len(added) == 0 || !exact && (programName(words[0]) != "git" || !redirectsGit(words, added))
	})
}

// redirectsGit reports whether added arguments could make git run a program, push
// elsewhere, or trust a repository whose hooks a sandboxed command may have written.
func redirectsGit(words, added []string) bool {
	subcommand := newCall(words).subcommand()
	if len(added) == len(words)-1 && strings.HasPrefix(added[0], "-") {
		return true // options before the subcommand, such as -c and -C
	}
	return slices.ContainsFunc(added, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		if len(name) > 2 && strings.HasPrefix(name, "--") {
			return slices.ContainsFunc(
				[]string{"--exec", "--receive-pack", "--upload-pack", "--config", "--template", "--repo", "--recurse-submodules", "--strategy", "--output", "--open-files-in-pager", "--extcmd"},
				func(option string) bool { return strings.HasPrefix(option, name) })
		}
		if strings.HasPrefix(arg, "-") {
			return subcommand != "push" && strings.ContainsAny(arg, "cuxsO")
		}
		// A push to an address would carry the project to any host.
		if subcommand == "push" && strings.Contains(arg, ":") && !plainlyFollowsRemote(words, arg) {
			return true
		}
		isPath := strings.IndexAny(arg, `./~\`) == 0 || hasDrive(arg) || strings.HasPrefix(arg, "file:") || strings.Contains(arg, "::")
		return isPath && isOneOf(subcommand, "push pull fetch clone ls-remote")
	})
}

// plainlyFollowsRemote reports whether an operand of `git push` is surely a refspec.
func plainlyFollowsRemote(words []string, operand string) bool {
	before := words[:slices.Index(words, operand)]
	takesValue := func(word string) bool {
		return strings.HasPrefix(word, "--pu") || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "o")
	}
	isOperand := func(word string) bool { return !strings.HasPrefix(word, "-") }
	return len(before) > 2 && before[1] == "push" && slices.ContainsFunc(before[2:], isOperand) && !slices.ContainsFunc(before, takesValue)
}

// NarrowestRule returns the entry that allows this command and no other, if one can.
func NarrowestRule(command Checked) (string, bool) {
	rule := joinWords(command.Words()) + endOfRule
	if !MatchesRule([]string{rule}, command) {
		return "", false
	}
	return rule, true
}

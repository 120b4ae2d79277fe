package guard

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An entry is one of the owner's blockedCommands.
type entry struct {
	text    string
	pattern *regexp.Regexp // or else
	call    call
}

func parseEntry(text string) (entry, error) {
	if source, found := strings.CutPrefix(text, "re:"); found {
		pattern, err := regexp.Compile(strings.TrimSpace(source))
		if err == nil && pattern.MatchString("") {
			err = errors.New("it matches every command; make the pattern narrower")
		}
		return entry{text: text, pattern: pattern}, err
	}
	// cmd's rules keep the backslashes of Windows paths.
	reader := scanner{trial: (&Guard{}).newTrial(Command{}), dialect: Cmd, rest: strings.ReplaceAll(text, "'", `"`)}
	reader.trial.home = "~"
	words := reader.words(';')
	if len(words) == 0 || reader.rest != "" || strings.ContainsAny(text, "<>") {
		return entry{}, errors.New(`it must be one command, such as "npm publish", with no pipe, list or redirection; start it with "re:" for a regular expression`)
	}
	for i := range words {
		words[i] = strings.NewReplacer("${HOME}", "~", "$HOME", "~").Replace(words[i])
	}
	return entry{text: text, call: newCall(words)}, nil
}

func (e entry) matches(c call, at place) bool {
	if e.pattern != nil {
		return e.pattern.MatchString(strings.Join(c.words, " ")) || e.pattern.MatchString(c.program+" "+strings.Join(c.args(), " "))
	}
	if c.program != e.call.program && !strings.HasPrefix(c.program, e.call.program+".") {
		return false
	}
	for _, flag := range e.call.flags {
		if !slices.Contains(c.flags, flag) {
			return false
		}
	}
	for _, wanted := range e.call.operands {
		if !slices.ContainsFunc(c.operands, func(operand string) bool { return at.sameOperand(wanted, operand) }) {
			return false
		}
	}
	return len(e.call.operands) == 0 || !isOneOf(c.program, subcommandPrograms) || c.mayHaveSubcommand(e.call.operands[0])
}

const subcommandPrograms = "git gh npm pnpm yarn cargo go docker podman kubectl helm terraform pip brew apt systemctl"

// mayHaveSubcommand tells "git push" from "git stash push". A word after a flag
// may be that flag's value, so the subcommand can still follow it.
func (c call) mayHaveSubcommand(name string) bool {
	if c.program == "git" {
		return c.subcommand() == name
	}
	for i, arg := range c.args() {
		if arg == name {
			return true
		}
		if !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") && !strings.HasPrefix(c.words[i], "-") {
			return false
		}
	}
	return false
}

func (p place) sameOperand(wanted, operand string) bool {
	if wanted == operand || strings.HasSuffix(wanted, "=") && strings.HasPrefix(operand, wanted) {
		return true
	}
	if operand == "" {
		return false
	}
	wanted, operand = p.resolve(wanted), p.resolve(operand)
	matched, _ := path.Match(wanted, operand) // a bad glob is a literal name
	return (matched || wanted == operand) && operand != unknown
}

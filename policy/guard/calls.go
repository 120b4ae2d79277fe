package guard

import (
	"slices"
	"strings"
)

// gitValuedOptions come before git's subcommand and take the next word as their value.
const gitValuedOptions = "-C -c --git-dir --work-tree --namespace"

// Call is one program that a command would start. Git's options before its
// subcommand are left out of Words, and its -C is applied to Dir.
type Call struct {
	Words []string // with "…" for what is known only when it runs
	Dir   string   // empty if it is known only then
}

// Calls lists the simple commands in the command, through shells and wrappers.
func (c Checked) Calls() []Call {
	var calls []Call
	t := new(Guard).newTrial(c.command)
	start := t.cwd
	t.observe = func(found call) {
		words, dir := slices.Clone(found.words), t.cwd
		if found.program == "git" {
			rest := withoutOptions(found.args(), gitValuedOptions)
			words, dir = append(words[:1], rest...), t.gitFolder(found.args()[:len(found.args())-len(rest)])
		}
		for i := range words {
			words[i] = readable(words[i])
		}
		switch {
		case dir == start:
			dir = c.command.Cwd
		case readable(dir) != dir || strings.ContainsAny(dir, "*?["):
			dir = ""
		case hasDrive(dir[1:]):
			dir = dir[1:]
		}
		calls = append(calls, Call{words, dir})
	}
	t.command(c.command)
	return calls
}

// gitFolder is where git looks for its repository, given the options before its subcommand.
func (t *trial) gitFolder(options []string) string {
	at := t.place
	for i, option := range options {
		if strings.HasPrefix(option, "--git-dir") {
			return unknown
		} else if option == "-C" && i+1 < len(options) {
			at.cwd = at.resolve(options[i+1])
		}
	}
	if _, redirected := t.vars["GIT_DIR"]; redirected {
		return unknown
	}
	return at.cwd
}

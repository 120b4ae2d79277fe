// Package guard judges a command by what it would run, not by its text. It
// follows pipes, lists, substitutions, nested shells and wrappers such as env
// and sudo, and never runs anything.
//
// The guard is a rail against accidents: it cannot see inside a script file or
// another language. The sandbox is the boundary.
package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"codehands/policy/fault"
)

// Blocked is the code of every refusal by a rule.
const Blocked fault.Code = "COMMAND_BLOCKED"

const (
	maxCommandBytes = 1 << 20
	maxWorkBytes    = 8 * maxCommandBytes // all text parsed or expanded for one command
	maxDepth        = 1000                // levels of syntax; each && of a chain is one
	maxShells       = 16                  // shells and wrappers inside each other
)

// Dialect is the language of a shell.
type Dialect int

// The dialects. POSIX covers bash and zsh.
const (
	POSIX Dialect = iota
	PowerShell
	Cmd
)

// DialectOf returns the language of a shell, given its name or path, and
// whether the program is a shell at all.
func DialectOf(program string) (Dialect, bool) {
	switch programName(program) {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh":
		return POSIX, true
	case "powershell", "pwsh":
		return PowerShell, true
	case "cmd":
		return Cmd, true
	}
	return POSIX, false
}

// Command is a script for a shell or, when Argv is set, a program with its
// arguments. Paths are absolute, in the form of the machine that runs it.
type Command struct {
	Script string
	Argv   []string
	Shell  Dialect
	Stdin  string
	Env    map[string]string // only what the caller set
	Cwd    string
	Home   string
	Root   string // the workspace
	// Confined is set for a command that runs in the sandbox.
	Confined bool
}

// Checked is a command that passed. Only Check makes one, so what was judged is
// what is sent.
type Checked struct {
	command     Command
	readsShell  bool // some shell in it takes its commands from the input
	inputShell  Dialect
	backgrounds bool
}

// Backgrounds reports whether a shell in it starts something with &.
func (c Checked) Backgrounds() bool { return c.backgrounds }

// Script returns the shell text, which is empty when Argv is set.
func (c Checked) Script() string { return c.command.Script }

// Argv returns the program and its arguments, or nil for a script.
func (c Checked) Argv() []string { return slices.Clone(c.command.Argv) }

// Env returns the caller's variables.
func (c Checked) Env() map[string]string { return maps.Clone(c.command.Env) }

// Cwd returns the folder in which the command was judged.
func (c Checked) Cwd() string { return c.command.Cwd }

// String returns the command as a person would type it.
func (c Checked) String() string {
	if len(c.command.Argv) == 0 {
		return c.command.Script
	}
	return joinWords(c.command.Argv)
}

// Guard holds the built-in rules and the owner's. It is safe for concurrent use.
type Guard struct {
	entries []entry
}

// Compile makes a guard from the blockedCommands of the config.
func Compile(blocked []string) (*Guard, error) {
	guard := &Guard{}
	for _, text := range blocked {
		parsed, err := parseEntry(text)
		if err != nil {
			return nil, fmt.Errorf("blockedCommands entry %q: %w", text, err)
		}
		guard.entries = append(guard.entries, parsed)
	}
	return guard, nil
}

// Check refuses a command if any part of it breaks a rule.
func (g *Guard) Check(command Command) (Checked, error) {
	command.Argv, command.Env = slices.Clone(command.Argv), maps.Clone(command.Env)
	if err := validate(command); err != nil {
		return Checked{}, err
	}
	trial := g.newTrial(command)
	trial.command(command)
	if trial.verdict != nil {
		return Checked{}, trial.verdict
	}
	return Checked{command, trial.readsShell, trial.inputShell, trial.backgrounds}, nil
}

func validate(command Command) error {
	text := command.Script + strings.Join(command.Argv, " ")
	switch {
	case len(text) > maxCommandBytes:
		return errTooLong()
	case strings.TrimSpace(text) == "":
		return fault.New(fault.InvalidArgument, "the command is empty; give the command to run")
	case strings.ContainsRune(text, 0):
		return fault.New(fault.InvalidArgument, "the command holds a NUL byte; remove it, or pass the data as stdin")
	}
	return nil
}

func errTooLong() error {
	return fault.New(fault.TooLarge, "the command is over %d MB, or expands to much more; write it to a script file and run that", maxCommandBytes>>20)
}

func errTooDeep() error {
	return fault.New(fault.TooLarge, "the command nests too deeply to be checked; split it, or write it to a script file and run that")
}

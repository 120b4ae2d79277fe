package guard

import (
	"maps"
	"strings"

	"codehands/policy/fault"
)

// Private-use characters stand for text that is known only when the command runs.
const (
	unknown     = "\ue000"
	downloaded  = "\ue001" // what a download printed
	callerInput = "\ue002" // what the caller may type later
)

// A trial walks one command as a shell would, keeping track of the folder and
// of plain variables. Each step takes the text on its input and returns the
// text that it would print, as far as those can be known.
type trial struct {
	guard *Guard
	place
	vars                map[string]string
	work, depth, shells int

	verdict     error // the first refusal; once set, every step returns at once
	readsShell  bool
	inputShell  Dialect
	backgrounds bool
	observe     func(call) // if set, sees each simple command
}

func (g *Guard) newTrial(command Command) *trial {
	t := &trial{guard: g, place: newPlace(command), vars: map[string]string{}}
	for name, value := range command.Env {
		t.setVariable(name, value)
	}
	return t
}

func (t *trial) command(command Command) {
	if input := command.Stdin + callerInput; len(command.Argv) > 0 {
		t.run(command.Argv, input)
	} else {
		t.script(command.Script, command.Shell, input)
	}
}

func (t *trial) stop(err error) {
	if t.verdict == nil {
		t.verdict = err
	}
}

func (t *trial) block(words []string, reason string) {
	t.stop(fault.New(Blocked, "`%.200s` is blocked: %s", readable(strings.Join(words, " ")), reason))
}

func readable(text string) string {
	return strings.NewReplacer(unknown, "…", downloaded, "$(download)", callerInput, "").Replace(text)
}

// spend counts text against the limit on work and reports whether to go on.
func (t *trial) spend(bytes int) bool {
	if t.work += bytes; t.work > maxWorkBytes {
		t.stop(errTooLong())
	}
	return t.verdict == nil
}

// subshell returns a function that takes back changes of folder and variables.
func (t *trial) subshell() (leave func()) {
	cwd, vars := t.cwd, t.vars
	if t.spend(len(vars)) {
		t.vars = maps.Clone(vars)
	}
	return func() { t.cwd, t.vars = cwd, vars }
}

func (t *trial) setVariable(name, value string) {
	const maxValueBytes = 64 << 10
	if len(value) > maxValueBytes {
		value = unknown
	}
	t.vars[name] = value
}

func (t *trial) variable(name string) string {
	if value, ok := t.vars[name]; ok {
		return value
	}
	switch name {
	case "HOME", "USERPROFILE":
		return t.home
	case "PWD", "CD":
		return t.cwd
	case "SYSTEMDRIVE", "HOMEDRIVE":
		return "C:"
	}
	return unknown
}

func (t *trial) script(text string, dialect Dialect, input string) string {
	if len(text) > maxCommandBytes+len(callerInput) {
		t.stop(errTooLong())
	}
	if !t.spend(len(text)) {
		return unknown
	}
	if dialect == POSIX {
		file, err := parsePOSIX(text)
		if err == nil {
			return t.statements(file.Stmts, input)
		} else if fault.Is(err, fault.TooLarge) {
			t.stop(err)
			return unknown
		}
		// A shell runs the lines before a syntax error, and may know syntax that the parser lacks.
	}
	return t.looseScript(text, dialect, input)
}

// run judges one simple command, and then whatever it would start.
func (t *trial) run(words []string, input string) string {
	if t.shells++; t.shells > maxShells {
		t.stop(errTooDeep())
	}
	defer func() { t.shells-- }()
	if len(words) == 0 || !t.spend(len(words)) {
		return ""
	}
	call := newCall(words)
	if t.observe != nil {
		t.observe(call)
	}
	if reason := t.breaksBuiltIn(call); reason != "" {
		t.block(words, reason)
	}
	for _, entry := range t.guard.entries {
		if entry.matches(call, t.place) {
			t.block(words, "it matches `"+entry.text+"` in the owner's blockedCommands; do the job another way, or ask the owner")
		}
	}
	if output, ok := t.launch(call, input); ok {
		return output
	}
	return t.simulate(call, input)
}

// simulate applies the few commands whose effect or output matters to the rules.
func (t *trial) simulate(call call, input string) string {
	switch call.program {
	case "cd", "pushd", "chdir", "set-location", "sl", "push-location":
		t.changeFolder(call)
	case "popd", "pop-location":
		t.cwd = unknown
	case "read", "unset":
		for _, name := range call.operands {
			t.setVariable(name, unknown)
		}
	case "pwd", "get-location":
		return t.cwd
	case "echo", "write-output":
		return strings.ReplaceAll(strings.Join(withoutOptions(call.args(), ""), " "), `\n`, "\n")
	case "printf":
		return strings.NewReplacer(`\n`, "\n", "%s", "").Replace(strings.Join(call.args(), " "))
	case "which", "realpath":
		return strings.Join(call.operands, "\n")
	case "curl", "wget", "fetch", "iwr", "irm", "invoke-webrequest", "invoke-restmethod":
		return downloaded
	case "tee":
		return input
	case "cat":
		if len(call.operands) == 0 {
			return input
		}
	case "git":
		t.freshClone = t.freshClone || isOneOf(call.subcommand(), "clone init")
		if call.subcommand() == "rev-parse" && call.has("show-toplevel") {
			return t.root
		}
	}
	if strings.HasPrefix(input, downloaded) || strings.Contains(call.program, "downloadstring") {
		return downloaded
	}
	return unknown
}

func (t *trial) changeFolder(call call) {
	switch operands := call.operands; {
	case len(operands) == 0:
		t.cwd = t.home
	case operands[len(operands)-1] == "-":
		t.cwd = unknown
	default:
		t.cwd = t.resolve(operands[len(operands)-1])
	}
}

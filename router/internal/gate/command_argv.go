package gate

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/policy/guard"
	"codehands/router/internal/inside"
)

const (
	// maxArgumentBytes is just under what Linux allows one argument.
	maxArgumentBytes = 127 << 10
	// maxWindowsLine leaves room for quoting within the 32,767 characters of a command line.
	maxWindowsLine = 30_000
)

const (
	// exec-server can neither close a pipe nor size a terminal. A wide one keeps
	// programs from wrapping and redrawing long lines.
	feedThenClose = `length=$1; shift; command -p head -c "$length" | exec "$@"`
	widenTerminal = `command -p stty rows 50 cols 500 2>/dev/null; exec "$@"`
	// A child started with & inherits this spare copy of stderr even when its own output
	// is redirected. So the job stays open, and its sandbox alive, for as long as the child runs.
	holdOutputOpen = `exec "$@" 8>&2`

	powerShellUTF8 = `try { $OutputEncoding = [Console]::OutputEncoding = [Console]::InputEncoding = [Text.UTF8Encoding]::new($false) } catch {}; $ProgressPreference = 'SilentlyContinue'; `
	// By itself PowerShell turns every failure into exit code 1. `exit` would drop a table that it has yet to print.
	powerShellExit = "\n" + `if (-not $?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }`
)

func dialectOf(system policy.System) guard.Dialect {
	if system == policy.Windows {
		return guard.PowerShell
	}
	return guard.POSIX
}

// shellArgv runs a script in the owner's shell if the guard can read its language.
func shellArgv(system policy.System, shell, script string) []string {
	if system != policy.Windows {
		if !slices.Contains([]string{"bash", "zsh"}, path.Base(shell)) {
			shell = "/bin/sh"
		}
		return []string{shell, "-c", script}
	}
	if dialect, _ := guard.DialectOf(shell); dialect != guard.PowerShell {
		shell = "powershell.exe"
	}
	return []string{shell, "-NoLogo", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", powerShellUTF8 + script + powerShellExit}
}

// argv returns what the executor must start.
func (l *launch) argv(ctx context.Context, p *process) ([]string, error) {
	info := l.lease.Info
	windows := info.System == policy.Windows
	argv := l.checked.Argv()
	if argv == nil {
		argv = shellArgv(info.System, info.Shell, l.checked.Script())
	} else if windows || l.takesInput() { // a wrapper would hide a missing program, and Windows finds no .cmd
		program := l.lookPath(ctx, argv[0], l.checked.Cwd())
		if program == "" {
			return nil, errNoProgram(l.checked)
		}
		if windows {
			argv = slices.Concat([]string{info.System.Native(program)}, argv[1:])
		}
	}
	if windows {
		if err := checkWindowsLine(argv, l.TTY); err != nil {
			return nil, err
		}
	} else if l.checked.Backgrounds() {
		argv = throughShell(holdOutputOpen, argv...)
	}
	return l.withInput(argv, p)
}

func errNoProgram(command guard.Checked) error {
	return fault.New(execclient.CommandNotFound, "the program %q was not found from %s; check its name and cwd, or give the whole line as command with no args",
		command.Argv()[0], command.Cwd())
}

func throughShell(script string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", script, "sh"}, args...)
}

func (l *launch) takesInput() bool { return l.Interactive || l.Stdin != "" }

// withInput wraps argv in what its kind of input needs, and notes on p how it is sent.
func (l *launch) withInput(argv []string, p *process) ([]string, error) {
	windows := l.lease.Info.System == policy.Windows
	switch {
	case l.TTY && !windows:
		return throughShell(widenTerminal, argv...), nil
	case l.TTY || !l.takesInput():
		return argv, nil
	case !l.Interactive && !windows:
		return throughShell(feedThenClose, slices.Insert(argv, 0, strconv.Itoa(len(l.Stdin)))...), nil
	case l.helper != "" && (!windows || !batchWouldInterpret(argv)):
		p.framed = true
		return slices.Concat([]string{l.helper, inside.Command, inside.StdinCommand}, argv), nil
	case l.Interactive:
		return argv, nil
	}
	return nil, fault.New(fault.Unsupported, "this command cannot be given stdin here; write the input to a file and redirect it")
}

func checkWindowsLine(argv []string, tty bool) error {
	switch {
	case utf8.RuneCountInString(strings.Join(argv, " ")) > maxWindowsLine:
		return fault.New(fault.TooLarge, "a command line on Windows may have %d characters; write it to a file and run that", maxWindowsLine)
	case tty && batchWouldInterpret(argv):
		return fault.New(fault.InvalidArgument, "in a terminal, cmd.exe would misread the arguments of %s; start it without tty", argv[0])
	}
	return nil
}

// batchWouldInterpret reports whether argv is a batch file with arguments that
// cmd.exe would read as syntax, or with two quoted words, which it would unquote
// wrongly. The executor escapes those for a pipe; our helper cannot.
func batchWouldInterpret(argv []string) bool {
	extension, arguments := strings.ToLower(path.Ext(argv[0])), strings.Join(argv[1:], "")
	return (extension == ".cmd" || extension == ".bat") &&
		(strings.ContainsAny(argv[0]+arguments, "&|<>^%!\"\r\n") || strings.Contains(argv[0], " ") && strings.Contains(arguments, " "))
}

// programCandidates lists the files that a program's name may mean, in order.
func programCandidates(system policy.System, name, cwd, pathValue string) []string {
	folders, suffixes, separator := []string{cwd}, []string{""}, ":"
	if system == policy.Windows {
		name, separator = strings.ReplaceAll(name, `\`, "/"), ";"
		// npm puts a shell script with no extension beside each .cmd, so the bare name must not count.
		if known := []string{".exe", ".com", ".cmd", ".bat"}; !slices.Contains(known, strings.ToLower(path.Ext(name))) {
			suffixes = known
		}
	}
	if !strings.Contains(name, "/") {
		folders = strings.Split(pathValue, separator)
	}
	var candidates []string
	for _, folder := range folders {
		for _, suffix := range suffixes {
			candidates = append(candidates, system.Join(system.Join(cwd, folder), name+suffix))
		}
	}
	return candidates
}

// lookPath returns the file that a program's name means to this command, or "".
func (l *launch) lookPath(ctx context.Context, name, cwd string) string {
	candidates := programCandidates(l.lease.Info.System, name, cwd, l.env["PATH"])
	lookups, _ := l.lease.MetadataBatch(ctx, candidates, true)
	if at := slices.IndexFunc(lookups, func(found execclient.Lookup) bool { return found.IsFile }); at >= 0 {
		return candidates[at]
	}
	return ""
}

package guard

import (
	"encoding/base64"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// wrapperOptions knows the programs that run the rest of their arguments: which
// of their options take a value, and how many operands are their own.
func wrapperOptions(program string) (valued string, own int, ok bool) {
	switch program {
	case "command", "builtin", "nohup", "setsid", "busybox", "noglob", "unbuffer", "call", "start", "caffeinate", "pkexec":
		return "", 0, true
	case "sudo", "doas":
		return "-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", 0, true
	case "env":
		return "-u -C -P --unset --chdir", 0, true
	case "exec":
		return "-a", 0, true
	case "time":
		return "-f -o --format --output", 0, true
	case "nice", "ionice":
		return "-n -c --adjustment --class --classdata", 0, true
	case "stdbuf":
		return "-i -o -e", 0, true
	case "npx", "bunx":
		return "-p --package", 0, true
	case "wsl":
		return "-d -u --distribution --user --cd", 0, true
	case "timeout", "gtimeout":
		return "-k -s --kill-after --signal", 1, true
	case "repeat":
		return "", 1, true
	case "chroot", "taskset", "chrt", "flock":
		return "-w -E", 1, true
	}
	return "", 0, false
}

// launch judges what a shell or wrapper would start. It reports whether the call is one.
func (t *trial) launch(call call, input string) (output string, ok bool) {
	if dialect, isShell := DialectOf(call.program); isShell {
		defer t.subshell()()
		return t.shell(call, dialect, input), true
	}
	if valued, own, isWrapper := wrapperOptions(call.program); isWrapper {
		return t.wrapped(call, valued, own, input), true
	}
	args := call.args()
	switch call.program {
	case "eval":
		return t.script(strings.Join(args, " "), POSIX, input), true
	case "watch":
		return t.script(strings.Join(withoutOptions(args, "-n --interval"), " "), POSIX, input), true
	case "trap":
		defer t.subshell()()
		return t.script(call.firstOperand(), POSIX, unknown), true
	case "iex", "invoke-expression":
		if len(call.operands) == 0 {
			return t.shellInput(PowerShell, input), true
		}
		return t.evaluate(strings.Join(call.operands, " "), PowerShell, input), true
	case "source", ".":
		return t.scriptFile(call.firstOperand(), POSIX, input), true
	case "su", "runuser", "script":
		if text, found := valueOf(args, 'c', "--command"); found {
			return t.script(text, POSIX, input), true
		}
		return t.shellInput(POSIX, input), true
	case "ssh":
		return t.remote(withoutOptions(args, "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w"), input), true
	case "xargs":
		return t.xargs(args, input), true
	case "find":
		t.findActions(args)
	case "docker", "podman", "kubectl":
		if dialect, isShell := DialectOf(call.words[len(call.words)-1]); isShell && call.has("i interactive stdin") {
			return t.shellInput(dialect, input), true
		}
	}
	return "", false
}

func (t *trial) wrapped(call call, valued string, own int, input string) string {
	inner := withoutOptions(call.args(), valued)
	options := call.args()[:len(call.args())-len(inner)]
	if call.program == "command" && (slices.Contains(options, "-v") || slices.Contains(options, "-V")) {
		return strings.Join(inner, "\n")
	}
	if call.program != "command" && call.program != "builtin" {
		defer t.subshell()()
	}
	inner = inner[min(own, len(inner)):]
	for len(inner) > 0 {
		name, value, isAssignment := strings.Cut(inner[0], "=")
		if !isAssignment || strings.Contains(name, " ") {
			break
		}
		t.setVariable(name, value)
		inner = inner[1:]
	}
	if folder, found := valueOf(options, 'C', "--chdir"); found && call.program == "env" {
		t.cwd = t.resolve(folder)
	}
	switch {
	case len(inner) == 0 && isOneOf(call.program, "sudo doas wsl chroot"):
		return t.shellInput(POSIX, input)
	case call.program == "env" && slices.Contains(options, "-S"):
		return t.script(strings.Join(inner, " "), POSIX, input)
	case call.program == "flock" && len(inner) > 1 && inner[0] == "-c":
		return t.script(inner[1], POSIX, input)
	}
	return t.run(inner, input)
}

// valueOf finds the word after an option, which may end a cluster such as -lc.
func valueOf(args []string, short byte, long string) (string, bool) {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, long+"="); found {
			return value, true
		}
		isShort := len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && arg[len(arg)-1] == short
		if (isShort || arg == long) && i+1 < len(args) {
			return args[i+1], true
		}
	}
	return "", false
}

func (t *trial) shell(call call, dialect Dialect, input string) string {
	if dialect != POSIX {
		return t.windowsShell(call.args(), dialect, input)
	}
	operands := withoutOptions(call.args(), "-o -O --rcfile --init-file")
	options := newCall(call.words[:len(call.words)-len(operands)])
	switch {
	case options.has("n version help"):
		return unknown
	case options.has("c") && len(operands) > 0:
		for i, argument := range operands[1:min(len(operands), 11)] {
			t.setVariable(string(rune('0'+i)), argument)
		}
		return t.script(operands[0], POSIX, input)
	case options.has("s") || len(operands) == 0:
		return t.shellInput(POSIX, input)
	}
	return t.scriptFile(operands[0], POSIX, input)
}

func (t *trial) windowsShell(args []string, dialect Dialect, input string) string {
	for i, arg := range args {
		option, rest := strings.ToLower(arg), strings.Join(args[i+1:], " ")
		abbreviates := func(name string) bool { return len(option) > 1 && strings.HasPrefix(name, option) }
		switch {
		case rest == "-":
			return t.shellInput(dialect, input)
		case option == "/k":
			t.script(rest, dialect, input)
			return t.shellInput(dialect, input)
		case option == "/c", abbreviates("-command"):
			return t.evaluate(rest, dialect, input)
		case option == "-ec", abbreviates("-encodedcommand"):
			return t.script(decodeCommand(rest), dialect, input)
		case abbreviates("-file"):
			return unknown
		case dialect == PowerShell && !strings.HasPrefix(arg, "-") && (i == 0 || !takesPowerShellValue(args[i-1])):
			return t.evaluate(strings.Join(args[i:], " "), dialect, input)
		}
	}
	return t.shellInput(dialect, input)
}

func takesPowerShellValue(option string) bool {
	return isOneOf(strings.ToLower(option), "-executionpolicy -ep -ex -windowstyle -w -workingdirectory -wd -version -inputformat -outputformat")
}

// decodeCommand reads the argument of PowerShell's -EncodedCommand. What does not decode does not run.
func decodeCommand(encoded string) string {
	encoded, _, _ = strings.Cut(encoded, " ")
	raw, _ := base64.StdEncoding.DecodeString(encoded)
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(raw)
	return string(text)
}

// evaluate judges text that was computed and is then run.
func (t *trial) evaluate(text string, dialect Dialect, input string) string {
	if strings.HasPrefix(text, downloaded) {
		t.block([]string{downloaded}, runsDownload)
	}
	return t.script(text, dialect, input)
}

func (t *trial) scriptFile(name string, dialect Dialect, input string) string {
	switch {
	case strings.HasPrefix(name, downloaded):
		return t.evaluate(name, dialect, input)
	case name == "/dev/stdin":
		return t.shellInput(dialect, input)
	}
	return unknown
}

// shellInput judges a shell that takes its commands from its input.
func (t *trial) shellInput(dialect Dialect, input string) string {
	text, open := strings.CutSuffix(input, callerInput)
	if open {
		t.readsShell, t.inputShell = true, dialect
	}
	return t.evaluate(text, dialect, unknown)
}

// remote judges ssh's command, in a folder that is not ours.
func (t *trial) remote(hostAndCommand []string, input string) string {
	defer t.subshell()()
	t.cwd = unknown
	if len(hostAndCommand) < 2 {
		return t.shellInput(POSIX, input)
	}
	return t.script(strings.Join(hostAndCommand[1:], " "), POSIX, input)
}

func (t *trial) xargs(args []string, input string) string {
	inner := withoutOptions(args, "-I -n -P -L -s -d -E -a --max-args --max-procs --delimiter --arg-file")
	if len(inner) == 0 || !t.spend(len(input)) {
		return unknown
	}
	items := strings.Fields(strings.ReplaceAll(input, downloaded, unknown))
	return t.run(slices.Concat(inner, items), unknown)
}

func (t *trial) findActions(args []string) {
	for i := 0; i < len(args); i++ {
		if !isOneOf(args[i], "-exec -execdir -ok -okdir") {
			continue
		}
		start := i + 1
		for i < len(args) && args[i] != ";" && args[i] != "+" {
			i++
		}
		leave := t.subshell()
		t.run(args[start:i], unknown)
		leave()
	}
}

// Package hint guesses from a command's output whether the sandbox made it
// fail, and names the narrowest way forward. It never looks at the disk, so a
// hint tells a model nothing about files that it may not see.
package hint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"codehands/policy"
)

// Run is a command that ran in a sandbox.
type Run struct {
	Command   string
	Output    string
	Failed    bool
	Cwd       string
	Scope     policy.Scope
	Profile   policy.Profile
	Home      string // the sandbox's private one
	Enclosing Repository
}

const leave = `run it with sandbox:"off", which asks the owner`

// For returns a hint, or "" if the sandbox is probably not to blame.
func For(run Run) string {
	// git and husky report a refused change of settings and still exit with 0.
	if hint := gitSettings(run); hint != "" || !run.Failed {
		return hint
	}
	return cmp.Or(enclosingRepository(run), phrases(run), loopback(run), paths(run))
}

// WantsInput reports whether a command probably failed for want of a terminal or an answer.
func WantsInput(stderr string) bool {
	stderr = strings.ReplaceAll(stderr, "SSLEOFError", "") // a dropped connection
	return mentions(strings.ToLower(stderr), "not a tty", "not a terminal", "/dev/tty", "no tty", "eoferror", "inappropriate ioctl")
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func gitSettings(run Run) string {
	const why = "The repository's config and hooks are read-only in the sandbox, because git outside it would run what they name. "
	refused := mentions(run.Output, "could not write config file", "could not lock config file", ".git/config", ".git/hooks") &&
		mentions(run.Output, "resource busy", "Resource busy", "ead-only file system", "not permitted")
	switch {
	case !refused:
		return ""
	case mentions(run.Command+run.Output, "husky"):
		return why + "Only husky's hooks were left off, which builds and tests do not need. To turn them on, take `git config core.hooksPath .husky/_` and " + leave + "."
	case strings.Contains(run.Output, ".git/hooks"):
		return why + "Builds and tests need no hooks; to install one, " + leave + "."
	case mentions(run.Output, "upstream branch configuration", "set up to track"):
		return why + "The branch exists but has no upstream, so name it: `git pull REMOTE BRANCH`. To record it, take `git branch -u REMOTE/BRANCH` and " + leave + "."
	case mentions(run.Output, "update of config-file failed", "Update of config-file failed"):
		return why + "The branch itself was changed; only its entry in the config, if it had one, is out of date."
	case strings.Contains(run.Output, "Failed to register url for submodule"):
		return why + "`git -c submodule.active=. submodule update --recursive` checks submodules out without it; to register them, " + leave + "."
	case strings.Contains(run.Command, "git remote"):
		return why + "Give fetch, pull or push the URL itself; to save the remote, " + leave + "."
	}
	return why + "Use `git -c KEY=VALUE …` for one command or `git config --global` for this sandbox; to change the repository itself, " + leave + "."
}

func phrases(run Run) string {
	switch output := run.Output; {
	case mentions(output, "could not read Username", "Permission denied (publickey", "ENEEDAUTH", "gh auth login", "gpg failed to sign"):
		return "The owner's credentials are not in the sandbox; " + leave + "."
	case mentions(output, "docker.sock", "Docker daemon", "docker API", "podman.sock", "Failed to connect to bus"):
		return "The machine's sockets, such as Docker's, are not in the sandbox; " + leave + "."
	case mentions(output, "no new privileges", "sudo: effective uid", "sudo.conf is owned by"):
		return "Nothing in the sandbox can gain privileges; install into the workspace or ~, or " + leave + "."
	case mentions(output, "ptrace: Operation not permitted", "PTRACE_TRACEME", "does not work under ptrace"):
		return "The sandbox forbids ptrace, which debuggers, strace and the leak check of AddressSanitizer need. ASAN_OPTIONS=detect_leaks=0 turns that check off; otherwise " + leave + "."
	case mentions(output, "Could not resolve host", "failure in name resolution", "EAI_AGAIN", "etwork is unreachable", "ENETUNREACH"):
		return "The sandbox reaches other hosts only through the proxy in $HTTPS_PROXY, which this program did not use. Use an https URL or give it that proxy; otherwise " + leave + "."
	}
	return ""
}

var loopbackAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1)(?:\]?:|['")]*,? (?:port[ =])?)(\d{2,5})\b`)
})

func loopback(run Run) string {
	refused := mentions(run.Output, "onnection refused", "ECONNREFUSED", "Failed to connect to")
	if run.Scope.System != policy.Linux { // elsewhere localhost is the machine's
		return ""
	} else if !refused && strings.TrimSpace(run.Output) != "" { // `curl -s` fails without a word
		return ""
	}
	if found := loopbackAddress().FindStringSubmatch(run.Output + "\n" + run.Command); found != nil {
		return Port(found[1])
	} else if refused {
		return Port("that port")
	}
	return ""
}

// Port explains a refused connection to the sandbox's loopback.
func Port(port string) string {
	return fmt.Sprintf("The sandbox has its own localhost, where nothing listens on %s. Start the server with process_start; "+
		"if it is the owner's, they can add %[1]s to sandbox.hostPorts in the config.", port)
}

var pathInLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("['\"`‘]((?:\\.\\.)?/[^'\"`’]+)['\"`’]|: ((?:\\.\\.)?/[^:]+): [A-Z]|(?:^|[\\s=(])((?:\\.\\.)?/[^\\s:'\",)]+)")
})

func paths(run Run) string {
	for line := range strings.Lines(run.Output) {
		lower := strings.ToLower(line)
		missing := mentions(lower, "no such file", "enoent", "directory nonexistent", "does not appear to be a git repository")
		// Node reports a folder that it may not make as missing.
		readOnly := mentions(lower, "read-only file system", "erofs") || missing && strings.Contains(lower, ", mkdir '")
		if !readOnly && !missing && !mentions(lower, "permission denied", "eacces", "operation not permitted") {
			continue
		}
		if program, rest, _ := strings.Cut(line, ": "); strings.Contains(program, "/bin/") && strings.Contains(rest, ": ") {
			line = ": " + rest // the name of whoever complains is not what they complain of
		}
		for _, found := range slices.Backward(pathInLine().FindAllStringSubmatch(line, -1)) {
			if hint := aboutPath(run, run.Scope.System.Join(run.Cwd, cmp.Or(found[1:]...)), readOnly, missing); hint != "" {
				return hint
			}
		}
	}
	return ""
}

func aboutPath(run Run, path string, readOnly, missing bool) string {
	system := run.Scope.System
	mount, visible := run.Profile.Enclosing(system, path)
	name, inPrivateHome := system.Rel(run.Home, path)
	switch {
	case system == policy.MacOS && !visible && (system.Contains("/tmp", path) || system.Contains("/private/tmp", path)):
		return "On macOS the sandbox has no /tmp; use $TMPDIR."
	case inPrivateHome && missing && !readOnly:
		return fmt.Sprintf("~ is a private home for this workspace, so the owner's ~/%s is not in it. "+
			"The owner can add that path to sandbox.readable in the config; otherwise %s.", name, leave)
	case inPrivateHome || visible && (mount.Access == policy.Writable || !readOnly):
		return ""
	case slices.ContainsFunc(run.Scope.Private, func(dir string) bool { return system.Contains(dir, path) }):
		return path + " is CodeHands' own state, which the sandbox never shows."
	case readOnly && mentions(run.Command, "npm i", "npm add", "yarn global", "corepack enable") && mentions(path, "/lib/node_modules", "/bin/"):
		return "The owner's global packages are read-only in the sandbox. Run the tool with npx, or install it in the project; otherwise " + leave + "."
	case readOnly:
		return fmt.Sprintf("%s is read-only in the sandbox. Write in the workspace, ~ or /tmp instead; "+
			"the owner can add its folder to sandbox.writable in the config, or you can %s.", path, leave)
	case system.Contains("/tmp", path) && !system.Contains(run.Scope.Home, path), system.Contains("/proc", path), system.Contains("/dev", path):
		return ""
	}
	return fmt.Sprintf("%s is outside the workspace, so the sandbox hides it if it exists. "+
		"The owner can add it to sandbox.readable or sandbox.writable in the config; otherwise %s.", path, leave)
}

package guard

import (
	"slices"
	"strings"
)

// A call is a simple command with its flags in one spelling: no dashes, clusters
// taken apart, and the long name where a short one is known.
type call struct {
	words    []string
	program  string
	flags    []string
	operands []string
}

func newCall(words []string) call {
	c := call{words: words, program: programName(words[0])}
	args := c.args()
	if c.program == "git" {
		args = withoutOptions(args, gitValuedOptions)
	}
	for i, arg := range args {
		switch {
		case arg == "--":
			c.operands = append(c.operands, args[i+1:]...)
			return c
		case len(arg) > 1 && arg[0] == '-':
			c.addFlag(arg)
		case isOneOf(c.program, slashFlagPrograms) && isSlashFlag(arg):
			c.flags = append(c.flags, strings.Split(strings.ToLower(arg[1:]), "/")...)
		default:
			c.operands = append(c.operands, arg)
		}
	}
	return c
}

const (
	slashFlagPrograms = "rd rmdir del erase format reg shutdown cd taskkill"
	wordFlagPrograms  = "find go java terraform tofu ffmpeg openssl xcodebuild ri rd del erase"
	removers          = "rm remove-item ri rd rmdir del erase rimraf"
)

func isSlashFlag(arg string) bool {
	return len(arg) >= 2 && arg[0] == '/' && isNameRune(rune(arg[1])) && (len(arg) == 2 || arg[2] == '/' && len(arg) <= 8 && len(arg)%2 == 0)
}

func (c *call) addFlag(arg string) {
	const longestCluster = 4
	name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if hasValue {
		c.operands = append(c.operands, value)
	}
	switch {
	case arg[1] == '-' || isOneOf(c.program, wordFlagPrograms) || c.isCmdlet() || isOneOf(strings.ToLower(name), "recurse force"):
		c.flags = append(c.flags, c.longFlag(strings.ToLower(name)))
	case len(name) > longestCluster && !isOneOf(c.program, removers):
		c.flags = append(c.flags, name)
	default:
		for _, letter := range name {
			c.flags = append(c.flags, c.shortFlag(string(letter)))
		}
	}
}

func (c call) isCmdlet() bool {
	verb, _, found := strings.Cut(c.program, "-")
	return found && isOneOf(verb, "remove stop restart set new invoke clear format start copy move")
}

// longFlag undoes the abbreviations that getopt and PowerShell accept.
func (c call) longFlag(name string) string {
	switch {
	case name == "" || !isOneOf(c.program, removers):
		return name
	case strings.HasPrefix("recursive", name), strings.HasPrefix("recurse", name):
		return "recursive"
	case strings.HasPrefix("force", name):
		return "force"
	}
	return name
}

func (c call) shortFlag(letter string) string {
	switch letter {
	case "r", "R":
		return "recursive"
	case "f":
		return "force"
	case "a":
		return "all"
	case "g":
		return "global"
	case "y":
		return "yes"
	case "v":
		return "verbose"
	case "q":
		return "quiet"
	case "d":
		if c.program == "git" {
			return "delete"
		}
	}
	return letter
}

func (c call) args() []string { return c.words[1:] }

// has reports whether any of the space-separated flags is present.
func (c call) has(flags string) bool {
	return slices.ContainsFunc(c.flags, func(flag string) bool { return isOneOf(flag, flags) })
}

func (c call) firstOperand() string {
	if len(c.operands) == 0 {
		return ""
	}
	return c.operands[0]
}

func (c call) subcommand() string { return strings.ToLower(c.firstOperand()) }

// programName ignores case, as macOS and Windows do.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, extension := range []string{".exe", ".com", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimPrefix(name, "@")
}

// isOneOf reports whether word is in the space-separated list.
func isOneOf(word, list string) bool {
	for member := range strings.SplitSeq(list, " ") {
		if member == word {
			return word != ""
		}
	}
	return false
}

// withoutOptions drops leading options. Those listed take the next word as their value.
func withoutOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		if option == "--" {
			break
		}
		endsInValued := len(option) > 1 && len(option) <= 4 && option[1] != '-' && isOneOf("-"+option[len(option)-1:], valued)
		if len(args) > 0 && (isOneOf(option, valued) || endsInValued && !isOneOf(option[:2], valued)) {
			args = args[1:]
		}
	}
	return args
}

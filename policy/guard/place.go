package guard

import (
	"path"
	"strings"
)

// A place gives operands their meaning as paths. All its paths are clean and
// slash-separated; on Windows they are in lower case, with a drive as "/c:".
type place struct {
	cwd, home, root string
	windows         bool
	confined        bool
	freshClone      bool // the command has made a repository, so a nested .git is likely that one
}

func newPlace(command Command) place {
	p := place{cwd: unknown, windows: command.Shell != POSIX && !strings.HasPrefix(command.Root, "/") || hasDrive(command.Root)}
	p.confined = command.Confined
	p.home, p.root = "/"+unknown+"home", "/"+unknown+"root"
	if command.Home != "" {
		p.home = p.resolve(command.Home)
	}
	if command.Root != "" {
		p.root = p.resolve(command.Root)
	}
	p.cwd = p.root
	p.cwd = p.resolve(command.Cwd)
	return p
}

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && isNameRune(rune(name[0])) && (len(name) == 2 || name[2] == '/' || name[2] == '\\')
}

// resolve makes an operand absolute. The result starts with unknown if its folder is.
func (p place) resolve(name string) string {
	const maxPathBytes = 4096
	if name = strings.TrimPrefix(name, `\\?\`); p.windows || hasDrive(name) {
		name = strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
	}
	switch {
	case hasDrive(name):
		name = "/" + name
	case name == "~" || strings.HasPrefix(name, "~/"):
		name = p.home + name[1:]
	case !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, unknown):
		name = p.cwd + "/" + name
	}
	clean := path.Clean(name)
	if len(clean) > maxPathBytes || strings.Contains(name, unknown) && !strings.Contains(clean, unknown) {
		return unknown
	}
	return clean
}

// precious names what the recursive removal of an operand would destroy, if that is protected.
func (p place) precious(operand string) string {
	if operand == "" {
		return ""
	}
	target := p.resolve(operand)
	for isOneOf(path.Base(target), "* ** *.*") && (p.windows || path.Base(target) != "*.*") {
		target = path.Dir(target) // emptying a folder is as bad as removing it
	}
	switch {
	case target == "/":
		return "the whole file system"
	case isDrive(target):
		return "a whole drive"
	case covers(target, p.home):
		return "the home folder"
	case covers(target, p.root):
		return "the whole workspace"
	case covers(target, p.root+"/.git/objects"),
		path.Base(target) == ".git" && !p.freshClone && (covers(p.root, target) || strings.HasPrefix(target, unknown)):
		return "a repository's history"
	}
	return ""
}

func isDrive(target string) bool {
	folder, name := path.Split(target)
	return folder == "/" && hasDrive(name) || folder == "/Volumes/" || folder == "/mnt/" && len(name) == 1
}

// covers reports whether a path or glob names the folder or one above it.
func covers(pattern, folder string) bool {
	names := strings.Split(folder, "/")
	patterns := strings.Split(pattern, "/")
	if len(patterns) > len(names) {
		return false
	}
	for i, element := range patterns {
		matched, _ := path.Match(strings.ReplaceAll(element, "[!", "[^"), names[i]) // a bad glob is a literal name
		hidden := strings.HasPrefix(names[i], ".") && !strings.HasPrefix(element, ".")
		if element != names[i] && (!matched || hidden) {
			return false
		}
	}
	return true
}

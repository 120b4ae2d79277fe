package gitrule

import (
	"slices"
	"strings"
)

// Setting is one line of git's config. The first and last parts of Key are in lower case.
type Setting struct{ Scope, File, Key, Value string }

// ParseSettings reads the output of `git config --list -z --show-scope --show-origin`.
func ParseSettings(output string) []Setting {
	var settings []Setting
	for fields := strings.Split(output, "\x00"); len(fields) >= 3; fields = fields[3:] {
		key, value, _ := strings.Cut(fields[2], "\n")
		settings = append(settings, Setting{fields[0], strings.TrimPrefix(fields[1], "file:"), key, value})
	}
	return settings
}

func (s Setting) inRepository() bool { return s.Scope != "global" && s.Scope != "system" }

// parts splits remote.origin.url into remote, origin and url.
func (s Setting) parts() (section, subsection, name string) {
	section, name, _ = strings.Cut(s.Key, ".")
	if subsection, last, found := strings.CutLast(name, "."); found {
		return section, subsection, last
	}
	return section, "", name
}

// harmless reports whether the setting can neither name a program nor lead git
// to other files. Whatever is not listed is assumed to.
func (s Setting) harmless() bool {
	section, _, name := s.parts()
	var names string
	switch section {
	case "advice", "color", "gui", "log", "rerere", "status", "index", "feature", "pack", "fetch", "push":
		return true
	case "branch":
		return name != "mergeoptions"
	case "core":
		// A hooksPath is judged by the hooks in it, and a worktree by where it leads.
		names = "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol " +
			"safecrlf quotepath longpaths untrackedcache sparsecheckout sparsecheckoutcone hookspath worktree"
	case "remote":
		names = "url pushurl fetch push prune tagopt pushdefault promisor partialclonefilter gh-resolved glab-resolved"
	case "user":
		names = "name email signingkey"
	case "commit", "tag":
		names = "gpgsign verbose"
	case "pull":
		names = "rebase ff"
	case "extensions":
		names = "objectformat refstorage"
	case "submodule":
		names = "url active branch"
	case "lfs":
		names = "repositoryformatversion access locksverify"
	case "gc":
		names = "auto"
	case "maintenance":
		names = "auto strategy"
	}
	return slices.Contains(strings.Fields(names), name)
}

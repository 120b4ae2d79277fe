// Package gitrule decides whether git may run outside the sandbox unseen.
//
// Git runs programs named by files that a sandboxed command can write. Nothing
// says who wrote such a file, so each is judged by its content alone: it is
// harmless, or the owner must see it. What was found harmless is then pinned
// through the environment, so that a file planted a moment later is ignored.
package gitrule

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"codehands/policy"
)

// shownHookBytes is how much of a hook the owner reads. A hash covers the rest.
const shownHookBytes = 1500

// Repository is what git finds from a command's folder. Paths hold no links.
// It is zero but for Settings where there is no repository.
type Repository struct {
	GitDir, CommonDir, WorkTree, HooksDir string
	Settings                              []Setting
	Hooks                                 []Hook
	Submodules                            []string
	State
}

// Hook is a file in the folder of hooks.
type Hook struct{ Name, Path, Content string }

func (h Hook) String() string {
	shown := h.Content
	if rest := len(shown) - shownHookBytes; rest > 0 {
		shown = fmt.Sprintf("%s\n[%d more bytes are not shown]", shown[:shownHookBytes], rest)
	}
	return fmt.Sprintf("%s (SHA-256 %x):\n%s", h.Path, sha256.Sum256([]byte(h.Content)), shown)
}

// Place is where a command would run.
type Place struct {
	System policy.System
	Root   string
	Cwd    string
	// Planted reports whether a sandboxed command could have written the
	// path, or could create it.
	Planted func(path string) bool
}

// Verdict is the decision on one command.
type Verdict struct {
	// Concerns are for the owner to see. With any, no rule applies.
	Concerns []string
	// Unpinned are further concerns if the command runs without Pins.
	Unpinned []string
	// Pins is the environment in which a rule may run the command.
	Pins policy.Env
	// Everyday marks a command that the pins do not hinder, such as a push. So it
	// gets them even when the owner approves it.
	Everyday bool
}

// UsesGit reports whether a word names git or a program that is built on it.
func UsesGit(word string) bool {
	name := programName(word)
	return slices.Contains([]string{"git", "gh", "glab", "hub", "tea"}, name) || strings.HasPrefix(name, "git-")
}

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
}

// Judge decides on a command, given as its words, or nil if it is a script.
func Judge(words []string, repo Repository, place Place) Verdict {
	subcommand := ""
	if len(words) > 1 && programName(words[0]) == "git" {
		subcommand = words[1]
	}
	verdict := Verdict{Everyday: slices.Contains([]string{"push", "pull", "fetch", "commit", "tag"}, subcommand)}
	if repo.GitDir != "" && !isOwnRepository(repo, place) {
		verdict.Concern("git would use %s, not this workspace's own git folder", strings.Join(slices.Compact([]string{repo.GitDir, repo.CommonDir}), " and "))
	}
	for _, setting := range repo.Settings {
		if !setting.harmless() && (setting.inRepository() || place.Planted(place.System.Join(place.Cwd, setting.File))) {
			verdict.Concern("%s sets %s = %s", setting.File, setting.Key, setting.Value)
		}
	}
	ownersHooks := repo.GitDir != "" && !place.System.Contains(repo.CommonDir, repo.HooksDir) && !place.Planted(repo.HooksDir)
	for _, hook := range repo.Hooks {
		if mayRun(subcommand, hook.Name) && (!ownersHooks || place.Planted(hook.Path)) {
			verdict.Concern("git may run the hook %s", hook)
		}
	}
	transfer := slices.Contains([]string{"push", "fetch", "ls-remote"}, subcommand)
	if len(repo.Submodules) > 0 {
		concern := sentence("git may obey the config and hooks of the submodules %s", strings.Join(repo.Submodules, ", "))
		if transfer {
			verdict.Unpinned = append(verdict.Unpinned, concern)
		} else {
			verdict.Concerns = append(verdict.Concerns, concern)
		}
	}
	if !transfer {
		verdict.judgeUnfinished(repo)
	}
	verdict.judgeAlternates(repo, place)
	local := verdict.judgeRemotes(words, subcommand, repo, place)
	verdict.Pins = pins(words, repo, ownersHooks, local)
	return verdict
}

// Concern adds one.
func (v *Verdict) Concern(format string, args ...any) {
	v.Concerns = append(v.Concerns, sentence(format, args...))
}

// Merge adds those concerns of another verdict that are new.
func (v *Verdict) Merge(other Verdict) {
	v.Concerns = append(v.Concerns, without(other.Concerns, v.Concerns)...)
	v.Unpinned = append(v.Unpinned, without(other.Unpinned, slices.Concat(v.Concerns, v.Unpinned))...)
}

func without(list, known []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(known, item) })
}

func sentence(format string, args ...any) string {
	return strings.ToValidUTF8(fmt.Sprintf(format, args...), "\uFFFD")
}

func isOwnRepository(repo Repository, place Place) bool {
	system := place.System
	return repo.WorkTree != "" && system.Contains(repo.WorkTree, place.Root) &&
		(repo.CommonDir == repo.GitDir || system.Parent(repo.GitDir) == repo.CommonDir+"/worktrees") &&
		(repo.CommonDir == system.Join(repo.WorkTree, ".git") || !system.Contains(place.Root, repo.CommonDir))
}

func mayRun(subcommand, hook string) bool {
	switch subcommand {
	case "push":
		return hook == "pre-push" || hook == "reference-transaction"
	case "fetch", "ls-remote":
		return hook == "pre-auto-gc" || hook == "reference-transaction"
	}
	return true
}

func makesRepository(words []string) bool {
	return len(words) > 1 && (words[1] == "clone" || words[1] == "init") ||
		len(words) > 2 && words[1] == "repo" && (words[2] == "clone" || words[2] == "fork")
}

func pins(words []string, repo Repository, ownersHooks, localRemote bool) policy.Env {
	settings := [][2]string{
		{"core.fsmonitor", "false"}, {"submodule.recurse", "false"}, {"diff.ignoreSubmodules", "all"},
		{"push.recurseSubmodules", "no"}, {"fetch.recurseSubmodules", "no"}, {"safe.bareRepository", "explicit"},
		{"core.alternateRefsCommand", "true"},
	}
	if !ownersHooks {
		settings = append(settings, [2]string{"core.hooksPath", "/dev/null"})
	}
	if !localRemote {
		settings = append(settings, [2]string{"protocol.file.allow", "never"})
	}
	env := policy.Env{"GIT_CONFIG_COUNT": strconv.Itoa(len(settings))}
	for i, setting := range settings {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = setting[0], setting[1]
	}
	switch {
	case makesRepository(words):
	case repo.GitDir == "":
		env["GIT_DIR"] = "/dev/null"
	default:
		env["GIT_DIR"], env["GIT_COMMON_DIR"], env["GIT_WORK_TREE"] = repo.GitDir, repo.CommonDir, repo.WorkTree
	}
	return env
}

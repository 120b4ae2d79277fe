package policy

import (
	"path"
	"slices"
	"strings"

	"codehands/policy/fault"
)

// The codes of refused paths.
const (
	OutsideWorkspace fault.Code = "OUTSIDE_WORKSPACE"
	ProtectedPath    fault.Code = "PROTECTED_PATH"
)

// MaxPathBytes is the longest path accepted, which is Linux's own limit.
const MaxPathBytes = 4096

// Use is what a call wants to do with a path.
type Use int

// The uses of a path. Only Unlink means a final link itself, not its target.
const (
	Read Use = iota
	Write
	Unlink
)

// Path is a path that Scope.Check has allowed. It holds no link, except as the
// last name of one checked for Unlink.
type Path struct {
	abs, rel string
}

// String returns the absolute path.
func (p Path) String() string { return p.abs }

// Rel returns the path relative to the workspace: "." for its root.
func (p Path) Rel() string { return p.rel }

// Overlaps reports whether the two paths could be the same, or one inside the other.
func (p Path) Overlaps(other Path) bool {
	return mayContain(p.abs, other.abs) || mayContain(other.abs, p.abs)
}

// Scope is the part of a machine that one workspace's calls may touch. Its
// paths hold no links, except Spelling.
type Scope struct {
	System   System
	Home     string
	Root     string
	Spelling string   // the root as the owner wrote it
	ReadOnly bool     // the whole workspace
	Frozen   []string // folders that stay read-only: Codex, read-only workspaces within this one
	Private  []string // CodeHands' own folders
}

// CheckRoot refuses a workspace that would give away far more than a project.
func (s Scope) CheckRoot() error {
	switch {
	case mayContain(s.Root, s.Home) || s.System.Parent(s.Root) == s.Root:
		return fault.New(ProtectedPath, "%s holds the whole home folder or disk and cannot be a workspace; the owner can add a project folder instead", s.Spelling)
	case anyMayContain(s.Private, s.Root):
		return fault.New(ProtectedPath, "%s is CodeHands' own folder and cannot be a workspace; the owner can add a project folder instead", s.Spelling)
	}
	return nil
}

// Check resolves name, which is absolute, under "~" or relative to the root,
// and decides whether it may be used.
func (s Scope) Check(name string, use Use, find LinkFinder) (Path, error) {
	if name == "" || len(name) > MaxPathBytes || strings.ContainsRune(name, 0) {
		return Path{}, fault.New(fault.InvalidArgument, "a path has 1 to %d bytes and no NUL; give one relative to the workspace, or \".\" for its root", MaxPathBytes)
	}
	asked := s.System.Join(s.Root, s.System.ExpandHome(name, s.Home))
	if rel, inside := s.System.Rel(s.Spelling, asked); inside {
		asked = s.System.Join(s.Root, "./"+rel)
	}
	resolved, err := s.resolve(asked, use, find)
	if err != nil && s.System.Contains(s.Root, asked) {
		return Path{}, err
	}
	rel, inside := s.System.Rel(s.Root, resolved)
	if err != nil || !inside {
		return Path{}, s.outside(name, asked)
	}
	checked := Path{abs: s.System.Join(s.Root, "./"+rel), rel: rel}
	if err := s.permit(checked, use); err != nil {
		return Path{}, err
	}
	return checked, nil
}

func (s Scope) resolve(asked string, use Use, find LinkFinder) (string, error) {
	if s.System == Windows && (!s.System.Contains(s.Root, asked) || !plainWindowsNames(asked[len(s.Root):])) {
		// Merely looking at a share would send the owner's credentials to it.
		return "", fault.New(fault.InvalidArgument, "%s has a name that Windows reads as a device, a stream or another file; use the plain long name", asked)
	}
	if use != Unlink || asked == s.Root {
		resolved, _, err := s.System.Resolve(asked, find)
		return resolved, err
	}
	parent, _, err := s.System.Resolve(s.System.Parent(asked), find)
	return s.System.Join(parent, "./"+path.Base(asked)), err
}

func (s Scope) outside(name, asked string) error {
	if s.System.Contains(s.Root, asked) {
		return fault.New(OutsideWorkspace, "%s leads through a link to a place outside the workspace %s; use a path inside it", name, s.Root)
	}
	return fault.New(OutsideWorkspace, "%s is outside the workspace %s; use a path inside it, or ask the owner to run `codehands add` for that folder", name, s.Root)
}

func (s Scope) permit(p Path, use Use) error {
	switch {
	case anyMayContain(s.Private, p.abs):
		return fault.New(ProtectedPath, "%s belongs to CodeHands itself; only the owner can open it", p)
	case use == Read:
		return nil
	case s.ReadOnly || anyMayContain(s.Frozen, p.abs):
		return fault.New(fault.ReadOnly, "%s is read-only; the owner can change `readOnly` for its workspace in the config", p)
	case steersGit(p.rel):
		return fault.New(ProtectedPath, "%s decides what git runs on the owner's machine, so it cannot be changed; use a git command instead", p)
	case use == Unlink && p.rel == ".":
		return fault.New(ProtectedPath, "%s is the workspace's root and cannot be moved or removed; name the files inside it", p)
	case use == Unlink && (s.HoldsPrivate(p) || mayContainAny(p.abs, s.Frozen)):
		return fault.New(ProtectedPath, "%s holds a protected folder and cannot be moved or removed; name the other files inside it", p)
	}
	return nil
}

// HoldsPrivate reports whether one of CodeHands' own folders lies inside p.
func (s Scope) HoldsPrivate(p Path) bool { return mayContainAny(p.abs, s.Private) }

// steersGit reports whether rel is a .git, at any depth, or one of the files
// in it that name programs or lead git to another folder.
func steersGit(rel string) bool {
	names := strings.Split(strings.ToLower(rel), "/")
	at := slices.Index(names, ".git")
	return at >= 0 && (at == len(names)-1 || slices.ContainsFunc(names[at+1:], func(name string) bool {
		return slices.Contains([]string{"hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"}, name)
	}))
}

func anyMayContain(dirs []string, p string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return mayContain(dir, p) })
}

func mayContainAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return mayContain(dir, p) })
}

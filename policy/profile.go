package policy

import (
	"cmp"
	"slices"
)

// Access is what commands may do with a path and everything below it.
type Access int

// The kinds of access. Where two are given for one path, the later one wins.
const (
	Readable Access = iota
	Writable
	Locked     // read-only, even inside a writable folder
	HiddenFile // unreadable inside a readable folder
	HiddenDir
)

// Mount gives a path its access. The path holds no links.
type Mount struct {
	Path   string
	Access Access
	// Contested marks a path that a running command could swap for a link while
	// the sandbox starts.
	Contested bool
}

// Network is how a sandbox meets the network.
type Network int

// The kinds of network.
const (
	Proxied Network = iota // its own loopback, and a proxy that asks about each host
	HostNetwork
)

// Profile is everything that a sandbox can see. What it does not name, beyond
// the system folders, is not there.
type Profile struct {
	Mounts  []Mount // parents before their children
	Links   []Link
	Temp    string // the private folder that stands in for /tmp
	Network Network
}

// Layout is what was found on the machine for one sandbox. Every path exists
// and holds no links.
type Layout struct {
	Scope      Scope
	Home, Temp string  // private to the workspace
	Git        []Mount // the repository's folders, and the files in them that name programs
	Extra      []Mount // toolchains, the owner's own additions, and secrets to hide
	Reopened   []Mount // what Codex would make read-only unasked on macOS; it need not exist
	Links      []Link  // those passed on the way to the above, and stand-ins for what is hidden
	Network    Network
}

// Profile decides what the sandbox sees.
func (l Layout) Profile() Profile {
	scope := l.Scope
	project := slices.Concat([]Mount{{Path: scope.Root, Access: Writable, Contested: true}}, l.Git, l.Reopened)
	for _, extra := range l.Extra {
		// The owner's home stays closed however it came to be listed.
		if !mayContain(extra.Path, scope.Home) && (extra.Access > Writable || !scope.System.Contains(scope.Root, extra.Path)) {
			project = append(project, extra)
		}
	}
	mounts := []Mount{{Path: l.Home, Access: Writable}, {Path: l.Temp, Access: Writable}}
	for _, mount := range project {
		if scope.ReadOnly && mount.Access == Writable {
			mount.Access = Readable
		}
		mounts = append(mounts, mount)
	}
	for _, dir := range scope.Frozen {
		mounts = append(mounts, Mount{Path: dir, Access: Locked})
	}
	for _, dir := range scope.Private {
		mounts = append(mounts, Mount{Path: dir, Access: HiddenDir})
	}
	profile := Profile{Temp: l.Temp, Network: l.Network}
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Access, a.Access)) })
	for _, mount := range slices.CompactFunc(mounts, func(a, b Mount) bool { return a.Path == b.Path }) {
		profile.add(scope.System, mount)
	}
	for _, link := range l.Links {
		if profile.Lacks(scope.System, link) {
			profile.Links = append(profile.Links, link)
		}
	}
	return profile
}

// Lacks reports whether link is out of sight: neither within a mount nor made for the sandbox.
func (p Profile) Lacks(system System, link Link) bool {
	_, exposed := p.Enclosing(system, link.Path)
	return !exposed && !slices.Contains(p.Links, link)
}

// add appends mount unless it changes nothing.
func (p *Profile) add(system System, mount Mount) {
	around, exposed := p.Enclosing(system, mount.Path)
	switch {
	case mount.Access == Readable && exposed:
		return
	case mount.Access == Locked && exposed && around.Access != Writable:
		return
	case mount.Access >= HiddenFile && !exposed:
		return
	case mount.Access != Writable && exposed && around.Access == Writable:
		// A mount cannot be renamed. Without these, moving a parent would carry
		// the protected path out from under its protection.
		var parents []Mount
		for dir := system.Parent(mount.Path); dir != around.Path; dir = system.Parent(dir) {
			parents = slices.Insert(parents, 0, Mount{Path: dir, Access: Writable})
		}
		p.Mounts = append(p.Mounts, parents...)
	}
	p.Mounts = append(p.Mounts, mount)
}

// Enclosing returns the mount that decides the access to path, and whether
// path can be read.
func (p Profile) Enclosing(system System, path string) (Mount, bool) {
	for _, mount := range slices.Backward(p.Mounts) {
		if system.Contains(mount.Path, path) {
			return mount, mount.Access < HiddenFile
		}
	}
	for _, dir := range system.SystemFolders() {
		if system.Contains(dir, path) {
			return Mount{Path: dir, Access: Readable}, true
		}
	}
	return Mount{}, false
}

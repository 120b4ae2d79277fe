package policy

import "slices"

// CodexGuarded are the names that Codex makes read-only at the top of each
// writable folder, even before they exist, unless they are listed themselves.
var CodexGuarded = []string{".git", ".agents", ".codex", ".aws"}

// SeatbeltMounts returns what Codex must be told for macOS to enforce the
// profile. Left to itself, it shows less of the system than toolchains need,
// and lets commands use the host's temporary folders.
func (p Profile) SeatbeltMounts() []Mount {
	var mounts []Mount
	for _, dir := range MacOS.SystemFolders() {
		if !slices.ContainsFunc(p.Mounts, func(m Mount) bool { return m.Path == dir }) {
			mounts = append(mounts, Mount{Path: dir})
		}
	}
	for _, dir := range []string{"/private/tmp", "/private/var/tmp"} {
		if around, granted := p.Enclosing(MacOS, dir); !granted {
			mounts = append(mounts, Mount{Path: dir, Access: HiddenDir})
		} else if around.Path != dir {
			mounts = append(mounts, Mount{Path: dir, Access: around.Access})
		}
	}
	return append(mounts, p.Mounts...)
}

// SeatbeltPath respells a PATH without the profile's links. macOS follows no
// link that lies in an unreadable folder, and Codex cannot allow a link alone.
func (p Profile) SeatbeltPath(value string) string {
	folders := MacOS.SplitPath(value)
	for i, folder := range folders {
		if resolved, _, err := MacOS.Resolve(folder, p.findLink); err == nil {
			folders[i] = resolved
		}
	}
	return MacOS.JoinPath(folders)
}

func (p Profile) findLink(path string) (found *Link, _ error) {
	if at := slices.IndexFunc(p.Links, func(link Link) bool { return MacOS.Contains(link.Path, path) }); at >= 0 {
		found = &p.Links[at]
	}
	return found, nil
}

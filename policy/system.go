// Package policy makes CodeHands' decisions about paths, hosts, the
// environment and the sandbox. It does no I/O and never asks which system it
// runs on, so the rules for every system are tested on every system.
//
// Paths are absolute and use forward slashes everywhere: "/srv/app",
// "C:/code/app", "//server/share/app".
package policy

import (
	"path"
	"strings"
)

// System is a machine's operating system, as exec-server names it.
type System string

// The systems that exec-server runs on.
const (
	Linux   System = "linux"
	MacOS   System = "macos"
	Windows System = "windows"
)

// Clean gives p its shortest spelling, with forward slashes.
func (s System) Clean(p string) string {
	volume, rest := s.split(p)
	if volume != "" && rest == "" && !strings.HasSuffix(volume, ":") {
		rest = "/" // a share is its own root
	}
	return volume + path.Clean(rest)
}

// Native spells p for the system's own programs. cmd.exe takes a forward slash for a switch.
func (s System) Native(p string) string {
	if s == Windows {
		return strings.ReplaceAll(p, "/", `\`)
	}
	return p
}

// split separates a Windows drive or share from the rest of p.
func (s System) split(p string) (volume, rest string) {
	if s != Windows {
		return "", p
	}
	p = strings.ReplaceAll(p, `\`, "/")
	if long, ok := strings.CutPrefix(p, "//?/"); ok {
		p = long
		if share, ok := strings.CutPrefix(long, "UNC/"); ok {
			p = "//" + share
		}
	}
	if len(p) >= 2 && p[1] == ':' {
		return strings.ToUpper(p[:2]), p[2:]
	}
	if names := strings.SplitN(p, "/", 5); len(names) >= 4 && names[0]+names[1] == "" {
		volume = strings.Join(names[:4], "/")
	}
	return volume, p[len(volume):]
}

// IsAbs reports whether p means the same in every working folder.
func (s System) IsAbs(p string) bool {
	volume, rest := s.split(p)
	return strings.HasPrefix(volume, "//") || strings.HasPrefix(rest, "/") && (s != Windows || volume != "")
}

// Join returns the clean path of p as seen from the folder dir.
func (s System) Join(dir, p string) string {
	if volume, rest := s.split(p); volume == "" && !strings.HasPrefix(rest, "/") {
		return s.Clean(strings.TrimSuffix(dir, "/") + "/" + rest)
	} else if volume == "" {
		volume, _ = s.split(dir)
		return s.Clean(volume + rest)
	}
	return s.Clean(p)
}

// Parent returns the folder that holds p. A root is its own parent.
func (s System) Parent(p string) string { return s.Join(p, "..") }

// ExpandHome replaces a leading "~" with home.
func (s System) ExpandHome(p, home string) string {
	if p == "~" || strings.HasPrefix(p, "~/") || s == Windows && strings.HasPrefix(p, `~\`) {
		return home + p[1:]
	}
	return p
}

// Rel returns p relative to dir, "." for dir itself, and whether p is inside
// dir at all. Both must be clean.
func (s System) Rel(dir, p string) (string, bool) {
	return relative(dir, p, s == Windows)
}

// Contains reports whether p is dir or lies inside it.
func (s System) Contains(dir, p string) bool {
	_, inside := s.Rel(dir, p)
	return inside
}

// ContainsAnyCase is Contains as the system's usual disks see it: only Linux's heed case.
func (s System) ContainsAnyCase(dir, p string) bool {
	_, inside := relative(dir, p, s != Linux)
	return inside
}

// mayContain is Contains for refusals. It ignores case on every system, since
// any of them can mount a disk that does.
func mayContain(dir, p string) bool {
	_, inside := relative(dir, p, true)
	return inside
}

func relative(dir, p string, ignoreCase bool) (string, bool) {
	rest := strings.TrimSuffix(p, "/")
	for want := range strings.SplitSeq(strings.TrimSuffix(dir, "/"), "/") {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name != want && (!ignoreCase || !strings.EqualFold(name, want)) {
			return "", false
		}
	}
	if rest == "" {
		return ".", true
	}
	return rest, true
}

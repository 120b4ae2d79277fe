package policy

import (
	"strings"

	"codehands/policy/fault"
)

const maxLinks = 40 // Linux's own limit

// Link is a symbolic link and the text that it holds.
type Link struct {
	Path, Target string
}

// LinkFinder returns the first link on the way to a path, the path itself
// included. It returns nil if there is none, even if the path does not exist.
type LinkFinder func(path string) (*Link, error)

// Resolve follows every link in p, dangling ones too, as the kernel would. It
// returns where p leads and the links that it passed.
func (s System) Resolve(p string, find LinkFinder) (resolved string, passed []Link, err error) {
	resolved, pending := p, ""
	for len(passed) <= maxLinks {
		link, err := find(resolved)
		switch {
		case err != nil:
			return "", nil, err
		case link != nil:
			passed = append(passed, *link)
			below, _ := s.Rel(link.Path, resolved)
			var next string
			next, pending = cutAtParentStep(link.Target + "/" + below + "/" + pending)
			resolved = s.Join(s.Parent(link.Path), next)
		case pending != "":
			var next string
			next, pending = cutAtParentStep(strings.TrimPrefix(pending, "../"))
			resolved = s.Join(s.Parent(resolved), "./"+next)
		default:
			return resolved, passed, nil
		}
	}
	return "", nil, fault.New(fault.InvalidArgument, "%s leads through a loop of links; remove one of them", p)
}

// cutAtParentStep splits p before its first "..", which can only be taken once
// the names before it are known not to be links.
func cutAtParentStep(p string) (before, rest string) {
	at := strings.Index("/"+p+"/", "/../")
	if at < 0 {
		return p, ""
	}
	return p[:at], p[at:] + "/"
}

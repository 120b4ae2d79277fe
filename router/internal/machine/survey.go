package machine

import (
	"context"
	"slices"
	"strings"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// survey looks at paths on the machine and knows which of them a command could
// have redirected.
type survey struct {
	Base
	conn       *execclient.Conn
	workspaces []string // without links
}

// place is where a path really leads. If nothing is there, it is neither a file nor a folder.
type place struct {
	execclient.Metadata
	path  string
	links []policy.Link
}

func (p place) exists() bool { return p.IsDirectory || p.IsFile }

func (m *Machine) survey(ctx context.Context) (*survey, error) {
	base, err := m.Base(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := m.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{Base: base, conn: conn}
	s.workspaces = s.canonical(ctx, m.options.Workspaces())
	return s, s.intact()
}

// intact fails if the server has died. Look-ups take any failure for "not
// there", so what they found counts only if this passes afterwards.
func (s *survey) intact() error {
	if !s.conn.Alive() {
		return execclient.ErrLost
	}
	return nil
}

// canonical returns the real paths of those spellings that exist.
func (s *survey) canonical(ctx context.Context, spellings []string) []string {
	var paths []string
	for _, spelling := range spellings {
		if path, err := s.conn.Canonicalize(ctx, expand(s.conn.Info, spelling)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *survey) find(ctx context.Context, spelling string) (place, error) {
	var found place
	var err error
	found.path, found.links, err = s.System.Resolve(expand(s.conn.Info, spelling), func(path string) (*policy.Link, error) {
		link, lookup, err := s.conn.FindLink(ctx, path)
		found.Metadata = lookup.Metadata
		return link, err
	})
	if fault.Is(err, fault.ExecutorRestarted) {
		return place{}, err
	}
	if s.System != policy.Linux { // git, the sandbox and other workspaces go by the case on the disk
		if stored, _ := s.conn.Canonicalize(ctx, found.path); strings.EqualFold(stored, found.path) {
			found.path = stored
		}
	}
	return found, s.intact()
}

func (s *survey) inWorkspace(path string) bool {
	return slices.ContainsFunc(s.workspaces, func(root string) bool { return s.System.ContainsAnyCase(root, path) })
}

// escapes reports whether a link that lies in a workspace led out of it.
func (s *survey) escapes(p place) bool {
	return slices.ContainsFunc(s.workspaces, func(root string) bool {
		return !s.System.Contains(root, p.path) && slices.ContainsFunc(p.links, func(link policy.Link) bool {
			return s.System.ContainsAnyCase(root, link.Path)
		})
	})
}

// trusted finds a path that exists and that no command could have changed.
func (s *survey) trusted(ctx context.Context, spelling string) (place, bool) {
	found, err := s.find(ctx, spelling)
	return found, err == nil && found.exists() && !s.inWorkspace(found.path) && !s.escapes(found)
}

// trustedPath returns a PATH without the folders that commands can write, such
// as an activated virtual environment's.
func (s *survey) trustedPath(ctx context.Context, value string) string {
	return s.System.JoinPath(slices.DeleteFunc(s.System.SplitPath(value), func(folder string) bool {
		if slices.Contains(s.System.SystemFolders(), folder) {
			return false
		}
		_, trusted := s.trusted(ctx, folder)
		return !trusted
	}))
}

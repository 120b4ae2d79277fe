package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/audit"
)

// The codes of a workspace that could not be chosen.
const (
	WorkspaceAmbiguous fault.Code = "WORKSPACE_AMBIGUOUS"
	WorkspaceNotFound  fault.Code = "WORKSPACE_NOT_FOUND"
)

// Workspace returns the workspace with the given name or path. With none given,
// an absolute path picks its own, and anything else the caller's active one.
func (c *Call) Workspace(ctx context.Context, name, path string) (*Workspace, error) {
	site, err := c.choose(ctx, name, path)
	var w *Workspace
	if err == nil {
		w, err = c.enter(ctx, site)
	}
	if err != nil {
		c.record(audit.Action{Kind: "enter", Subject: cmp.Or(path, name)}, err)
	}
	return w, err
}

func (c *Call) choose(ctx context.Context, name, path string) (*site, error) {
	if name != "" {
		return c.named(ctx, name)
	}
	active, err := c.active()
	if holder := c.holder(ctx, path, active); holder != nil {
		return holder, nil
	}
	return active, err
}

func (c *Call) named(ctx context.Context, name string) (*site, error) {
	for i, settings := range c.Config().Workspaces {
		if name == settings.Name || name == settings.Location() {
			return c.world.sites[i], nil
		}
	}
	if holder := c.holder(ctx, name, nil); holder != nil {
		if rel, _ := holder.locate(name); rel == "." {
			return holder, nil
		}
	}
	return nil, fault.New(WorkspaceNotFound, "%q is not an approved workspace; %s", name, c.choices())
}

func (c *Call) workspaceNames() (names []string) {
	for _, settings := range c.Config().Workspaces {
		names = append(names, settings.Name)
	}
	return names
}

func (c *Call) choices() string {
	names := c.workspaceNames()
	if len(names) == 0 {
		return "there is none until the owner runs `codehands add DIR`"
	}
	return "pass `workspace` with one of: " + strings.Join(names, ", ")
}

// holder returns the innermost workspace that holds an absolute path. Where
// machines have the same path, it prefers the active workspace's.
func (c *Call) holder(ctx context.Context, path string, active *site) *site {
	if !strings.HasPrefix(path, "~") && !policy.Linux.IsAbs(path) && !policy.Windows.IsAbs(path) {
		return nil
	}
	var best *site
	var bestRel string
	for _, site := range c.world.sites {
		// Another machine is never waited for on the chance that the path is there.
		if site.host == c.world.hosts[""] {
			_, _ = site.terms.Load().scope.Get(ctx) // one that fails holds nothing
		}
		rel, inside := site.locate(path)
		if inside && (best == nil || site.host == best.host && len(rel) < len(bestRel) || site.host != best.host && active != nil && site.host == active.host) {
			best, bestRel = site, rel
		}
	}
	return best
}

// locate returns path relative to the site, going by what is already known of it.
func (s *site) locate(path string) (rel string, inside bool) {
	scope, known := s.terms.Load().scope.Known()
	if !known {
		return policy.Linux.Rel(s.path, policy.Linux.Clean(path))
	}
	path = scope.System.Clean(scope.System.ExpandHome(path, scope.Home))
	if rel, inside = scope.System.Rel(scope.Spelling, path); inside {
		return rel, true
	}
	return scope.System.Rel(scope.Root, path)
}

// active returns the workspace of calls that name none. It never moves a
// caller to another project unasked, not even when its own was removed.
func (c *Call) active() (found *site, err error) {
	_ = c.gate.callers.with(c.callerID, func(record *caller) bool { // stores nothing, so cannot fail
		found = c.activeOf(record)
		switch {
		case record.Shared && len(c.world.sites) > 1:
			found, err = nil, fault.New(WorkspaceAmbiguous, "several chats may share this connection and they use different workspaces; %s", c.choices())
		case len(c.world.sites) == 0:
			err = fault.New(WorkspaceNotFound, "no workspace is approved; %s", c.choices())
		case found == nil:
			err = fault.New(WorkspaceNotFound, "the active workspace is no longer approved; call workspace_set, or %s", c.choices())
		}
		return false
	})
	return found, err
}

func (c *Call) activeOf(record *caller) *site {
	key := cmp.Or(record.Active, record.fallback)
	if at := slices.IndexFunc(c.world.sites, func(s *site) bool { return s.key == key }); at >= 0 {
		return c.world.sites[at]
	} else if len(c.world.sites) > 0 && (key == "" || time.Since(record.Used) > sharedFor) {
		brought := slices.IndexFunc(c.world.sites, func(s *site) bool { return s.key == ":"+c.caller.Default })
		return c.world.sites[max(brought, 0)]
	}
	return nil
}

// Active returns the address of the caller's active workspace, or "" if a call
// that names none would be refused.
func (c *Call) Active() string {
	site, err := c.active()
	if err != nil {
		return ""
	}
	return site.terms.Load().Location()
}

// SetActive makes a workspace the caller's active one. It reports whether the
// caller must name its workspace from now on, because it may be several chats.
func (c *Call) SetActive(ctx context.Context, name string) (w *Workspace, mustName bool, err error) {
	if name == "" {
		return nil, false, fault.New(fault.InvalidArgument, "no workspace was named; %s", c.choices())
	}
	if w, err = c.Workspace(ctx, name, ""); err != nil {
		return nil, false, err
	}
	err = c.gate.callers.with(c.callerID, func(record *caller) bool {
		switched := c.activeOf(record) != w.site && time.Since(record.Used) < sharedFor
		mustName = (record.Shared || switched && c.caller.Conversation == "") && len(c.world.sites) > 1
		record.Active, record.Used, record.Shared = w.site.key, time.Now(), mustName
		return true
	})
	w.record("enter", w.settings.Name, &err)
	return w, mustName, err
}

// visit notes that the caller works in site.
func (c *Call) visit(site *site) {
	c.mu.Lock()
	_, again := c.sites[site]
	if !again {
		c.sites[site] = site.changes.Load()
	}
	c.mu.Unlock()
	if again {
		return
	}
	// A full disk must not stop a read, and the record still holds in memory.
	_ = c.gate.callers.with(c.callerID, func(record *caller) bool {
		if !slices.Contains(record.visited, site) {
			record.visited = append(slices.DeleteFunc(record.visited, siteRemoved), site)
		}
		if c.activeOf(record) != site && !record.Shared {
			return false
		}
		record.Used, record.fallback = time.Now(), site.key
		return c.caller.Conversation == "" && time.Since(record.saved) > saveEvery
	})
}

func siteRemoved(s *site) bool { return s.life.Err() != nil }

package gate

import (
	"context"
	"slices"
	"sync/atomic"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// site is what lasts of a workspace from call to call.
type site struct {
	gate *Gate
	host *host
	path string // as the owner wrote it
	key  string // names it in stored state
	// life ends when the owner removes the workspace.
	life   context.Context
	remove context.CancelFunc

	terms   atomic.Pointer[terms]
	folders *machine.Lazy[machine.Folders]

	warm *machine.Lazy[*sandbox]

	changes atomic.Uint64 // file changes and commands so far

	siteSecrets
}

// terms are a workspace's settings in one reading of the config.
type terms struct {
	config.Workspace
	scope *machine.Lazy[policy.Scope]
	// granted lasts until the owner takes a right away, which ends running jobs.
	granted context.Context
	revoke  context.CancelFunc
}

func (g *Gate) newSite(host *host, settings config.Workspace) *site {
	s := &site{gate: g, host: host, path: settings.Path, key: settings.Machine + ":" + settings.Path}
	s.life, s.remove = context.WithCancel(g.life)
	s.folders = machine.NewLazy(s.life, func(ctx context.Context) (machine.Folders, error) { return host.PrivateFolders(ctx, s.path) }, nil)
	s.warm = machine.NewLazy(s.life, s.startSandbox, (*sandbox).retired)
	context.AfterFunc(s.life, s.envFiles.Close)
	return s
}

func (s *site) configure(settings config.Workspace, all *config.Config) {
	readOnly := workspacePaths(all, func(w config.Workspace) bool { return w.Machine == settings.Machine && w.ReadOnly })
	next := &terms{Workspace: settings}
	next.scope = machine.NewLazy(s.life, func(ctx context.Context) (policy.Scope, error) { return s.host.Scope(ctx, s.path, readOnly) }, nil)
	last := s.terms.Load()
	if last != nil && !rightsShrank(last.Workspace, settings) {
		next.granted, next.revoke = last.granted, last.revoke
	} else {
		next.granted, next.revoke = context.WithCancel(s.life)
	}
	s.terms.Store(next)
	if last != nil && last.granted != next.granted {
		last.revoke()
	}
}

func rightsShrank(was, now config.Workspace) bool {
	reach := []config.Network{config.NetworkNone, config.NetworkAllowlist, config.NetworkOpen}
	return now.ReadOnly && !was.ReadOnly ||
		now.Sandbox.Enabled && !was.Sandbox.Enabled ||
		slices.Index(reach, now.Sandbox.Network) < slices.Index(reach, was.Sandbox.Network) ||
		lostAny(was.Sandbox.Writable, now.Sandbox.Writable) ||
		lostAny(was.Sandbox.Readable, slices.Concat(now.Sandbox.Readable, now.Sandbox.Writable)) ||
		lostAny(was.Sandbox.HostPorts, now.Sandbox.HostPorts) ||
		lostAny(was.AllowedHosts, now.AllowedHosts)
}

func lostAny[T comparable](was, now []T) bool {
	return slices.ContainsFunc(was, func(item T) bool { return !slices.Contains(now, item) })
}

// removed returns an error once the owner has removed the workspace.
func (s *site) removed() error {
	if s.life.Err() != nil {
		return fault.New(policy.OutsideWorkspace, "%s is no longer an approved workspace; choose one from workspace_list", s.path)
	}
	return nil
}

package machine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/policy/hint"
	"codehands/router/config"
)

// Sandbox is a warm sandbox: a running exec-server that sees one workspace.
type Sandbox struct {
	*execclient.Conn
	// Env is the environment of its commands, before the config's own.
	Env     policy.Env
	Profile policy.Profile
	Login   *Login
	// Enclosing is the repository that the workspace is a subfolder of.
	Enclosing hint.Repository

	machine    *Machine
	repository repository
	// checkedWorktrees stamps the records of the worktrees that are known to be safe from pruning.
	checkedWorktrees atomic.Pointer[[]execclient.Metadata]
}

// Folders are a workspace's private folders, in the machine's cache.
type Folders struct {
	Home, Temp string
	settings   string // files that commands can read but not change
}

// PrivateFolders makes the private folders of the workspace at root. They
// outlast its sandboxes, so that caches stay warm.
func (m *Machine) PrivateFolders(ctx context.Context, root string) (Folders, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return Folders{}, err
	}
	dir := fmt.Sprintf("%s/sandboxes/%.6x", s.Cache, sha256.Sum256([]byte(m.options.State+"\x00"+root)))
	folders := Folders{Home: dir + "/home", Temp: dir + "/tmp", settings: dir + "/settings"}
	_ = s.conn.RemoveTree(ctx, folders.Temp) // what an earlier run left; usually nothing
	return folders, folders.create(ctx, s.conn)
}

func (f Folders) create(ctx context.Context, conn *execclient.Conn) error {
	for _, folder := range []string{f.Home, f.Temp, f.settings} {
		if err := conn.CreateDirectory(ctx, folder, true); err != nil {
			return err
		}
	}
	return nil
}

// SandboxRequest describes the sandbox of one workspace.
type SandboxRequest struct {
	Scope    policy.Scope
	Folders  Folders
	Settings config.Sandbox
	Decide   execclient.HostDecider
}

// StartSandbox starts a sandbox. It fails with NoSandbox if the machine cannot.
func (m *Machine) StartSandbox(ctx context.Context, request SandboxRequest) (*Sandbox, error) {
	login, err := m.Login(ctx)
	if err != nil {
		return nil, err
	}
	bwrap, err := m.workingBwrap(ctx)
	if err != nil {
		return nil, err
	}
	launcher, err := m.launcher.Get(ctx)
	if err != nil {
		return nil, err
	}
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	sandbox := &Sandbox{Login: login, machine: m}
	if err := sandbox.plan(ctx, s, request); err != nil {
		return nil, err
	}
	sandbox.Conn, err = launcher.StartSandbox(ctx, s.spec(sandbox.Profile, bwrap, request.Decide))
	if err != nil {
		return nil, errors.Join(s.intact(), fault.New(execclient.Unavailable, "the sandbox for %s did not start: %v; call again, or ask the owner to run `codehands doctor`", request.Scope.Root, err))
	}
	var proxy execclient.Output
	if sandbox.Profile.Network == policy.Proxied { // Codex picks the port; a sandbox that died fails its first call
		proxy, _ = sandbox.Run(ctx, execclient.SystemCommand("printenv", "HTTPS_PROXY"))
	}
	sandbox.Env = sandbox.Env.With(policy.JavaBuildEnv(sandbox.Env, strings.TrimSpace(string(proxy.Stdout))))
	return sandbox, nil
}

// plan decides what the sandbox sees and writes its settings files.
func (b *Sandbox) plan(ctx context.Context, s *survey, request SandboxRequest) (err error) {
	folders, login := request.Folders, b.Login
	if err := folders.create(ctx, s.conn); err != nil { // the owner may have cleared their cache
		return err
	}
	if b.repository, err = s.findRepository(ctx, request.Scope); err != nil {
		return err
	}
	if _, err := b.repository.watch(ctx, s.conn, append(s.gitConfigFiles(ctx, login), request.Scope.Root, folders.Home, folders.Temp)); err != nil {
		return err
	}
	exposed := &exposure{survey: s, env: policy.Env{}}
	exposed.shareToolchains(ctx, login)
	exposed.hideSystemSecrets(ctx)
	exposed.grant(ctx, []string{folders.settings}, policy.Readable)
	exposed.grant(ctx, request.Settings.Readable, policy.Readable)
	exposed.grant(ctx, request.Settings.Writable, policy.Writable)
	if login.Helper != "" {
		exposed.grant(ctx, []string{login.Helper}, policy.Readable)
	}
	network := policy.Proxied
	// On macOS the host's network includes every Unix socket, the one that grants approvals too.
	if request.Settings.Network == config.NetworkOpen && s.System == policy.Linux {
		network = policy.HostNetwork
		exposed.share(ctx, "/etc/resolv.conf") // often a link into /run
		maps.Copy(exposed.env, login.Env.Only(policy.ProxyVariables...))
	}
	for variable, text := range map[string]string{"GIT_CONFIG_SYSTEM": exposed.gitConfig(ctx, login, request.Scope.Root), "NPM_CONFIG_GLOBALCONFIG": login.npmrc} {
		exposed.env[variable] = folders.settings + "/" + variable
		if err := s.conn.WriteFile(ctx, exposed.env[variable], []byte(text)); err != nil {
			return err
		}
	}
	layout := policy.Layout{
		Scope: request.Scope, Home: folders.Home, Temp: folders.Temp,
		Git: b.repository.mounts, Extra: exposed.mounts, Network: network,
		Reopened: s.reopened(ctx, b.repository.worktree, request.Scope.Root, folders.Home),
	}
	if b.Enclosing, err = s.findEnclosing(ctx, request.Scope, layout.Profile(), &b.repository); err != nil {
		return err
	}
	layout.Git, layout.Links = b.repository.mounts, append(exposed.links, s.worktreeStandIns(ctx, b.repository.worktreeLists)...)
	b.Profile = layout.Profile()
	temp := folders.Temp
	if s.System == policy.Linux {
		temp = "/tmp" // the same folder, by a path short enough for sockets
	}
	b.Env = policy.ConfinedEnv(s.System, login.Env, folders.Home, temp).With(login.toolEnv, exposed.env)
	if s.System == policy.MacOS {
		own := *login
		own.TrustedPath = b.Profile.SeatbeltPath(login.TrustedPath)
		b.Login, b.Env["PATH"] = &own, b.Profile.SeatbeltPath(b.Env["PATH"])
	}
	return s.intact()
}

// reopened returns what commands can write on Linux, but on macOS only if it is
// listed. Links are left out, as one would stop the sandbox from starting.
func (s *survey) reopened(ctx context.Context, worktree string, writable ...string) (mounts []policy.Mount) {
	if s.System != policy.MacOS {
		return nil
	}
	var paths []string
	if worktree != "" {
		paths = append(paths, worktree)
	}
	for _, dir := range writable {
		for _, name := range policy.CodexGuarded {
			paths = append(paths, dir+"/"+name)
		}
	}
	lookups, _ := s.conn.MetadataBatch(ctx, paths, false)
	for i, lookup := range lookups {
		if lookup.Err == nil || fault.Is(lookup.Err, fault.NotFound) {
			mounts = append(mounts, policy.Mount{Path: paths[i], Access: policy.Writable})
		}
	}
	return mounts
}

func (s *survey) spec(profile policy.Profile, bwrap string, decide execclient.HostDecider) execclient.SandboxSpec {
	return execclient.SandboxSpec{Profile: profile, Launcher: s.Cache + "/launcher", Bwrap: bwrap, Decide: decide}
}

// findLauncher returns the server that starts sandboxes. Their proxies take the
// owner's own proxy from its environment, and a router that a desktop app
// started has none: then a second server gets the login shell's.
func (m *Machine) findLauncher(ctx context.Context) (*execclient.Conn, error) {
	login, err := m.Login(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := m.Conn(ctx)
	if err != nil || !login.addsProxy {
		return conn, err
	}
	return conn.Nested(ctx, login.Env.Only(policy.ProxyVariables...))
}

// Stale reports whether a path that the sandbox mounts was replaced or created
// since it started, which leaves that path unprotected or out of sight, or
// whether the owner's git settings or worktrees have outgrown it.
func (b *Sandbox) Stale(ctx context.Context) (bool, error) {
	conn, err := b.machine.Conn(ctx)
	if err != nil {
		return false, err
	}
	watched := len(b.repository.watched)
	stamps, err := stamp(ctx, conn, slices.Concat(b.repository.watched, b.repository.worktreeLists))
	switch {
	case err != nil || !slices.Equal(stamps[:watched], b.repository.stamps):
		return err == nil, err
	case slices.ContainsFunc(stamps[watched:], func(list execclient.Metadata) bool { return list.IsDirectory }):
		return b.lacksStandIn(ctx, conn)
	}
	return false, nil
}

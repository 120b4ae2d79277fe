// Package machine is a computer that workspaces live on: its shared
// exec-server, its owner's toolchains, and the sandboxes started there.
//
// Everything is learned through exec-server, so this machine and a remote one
// differ only in how that server is launched.
package machine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

const connectTimeout = 20 * time.Second

// Options describe a machine.
type Options struct {
	// Label names the machine in errors.
	Label string
	// Launch may take long, as it may have to fetch Codex.
	Launch func(context.Context) (execclient.Launch, error)
	// Cache and State are CodeHands' folders there. They may start with "~".
	Cache, State string
	// Helper is the codehands binary there. If empty, it is looked for on PATH.
	Helper string
	// Workspaces lists the machine's workspaces, as the owner wrote them.
	Workspaces func() []string
	// FileExecutor gives file calls a server of their own, kept on one core.
	FileExecutor bool
	// OnCrash is called when the shared server has died.
	OnCrash func()
}

// Machine is safe for concurrent use. It starts nothing until it is used.
type Machine struct {
	options Options
	server  *execclient.Supervisor
	files   *execclient.Supervisor // the same as server, unless there is a file executor
	stop    context.CancelFunc

	base     *Lazy[Base]
	login    *Lazy[*Login]
	selfTest *Lazy[verdict]
	launcher *Lazy[*execclient.Conn]
}

// Base is what is known of a machine as soon as its server answers.
type Base struct {
	execclient.Info
	Cache   string
	Private []string // CodeHands' own folders, without links
}

// New returns a machine.
func New(options Options) *Machine {
	life, stop := context.WithCancel(context.Background())
	m := &Machine{options: options, stop: stop}
	m.server = execclient.Supervise(func(ctx context.Context) (*execclient.Conn, error) { return m.connect(ctx, false) }, options.OnCrash)
	if m.files = m.server; options.FileExecutor {
		// It has no jobs to lose, so only the calls that it was serving hear of a crash.
		m.files = execclient.Supervise(func(ctx context.Context) (*execclient.Conn, error) { return m.connect(ctx, true) }, func() {})
	}
	m.base = NewLazy(life, m.findBase, nil)
	m.login = NewLazy(life, m.findLogin, nil)
	m.selfTest = NewLazy(life, m.testSandbox, verdict.outdated)
	m.launcher = NewLazy(life, m.findLauncher, func(conn *execclient.Conn) bool { return !conn.Alive() })
	return m
}

func (m *Machine) connect(ctx context.Context, oneCore bool) (*execclient.Conn, error) {
	launch, err := m.options.Launch(ctx)
	if err != nil {
		return nil, fault.New(execclient.Unavailable, "%v", err)
	}
	launch.OneCore = oneCore
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := launch.Start(ctx)
	if err != nil {
		return nil, fault.New(execclient.Unavailable, "Codex's exec-server did not start on %s: %v; the owner can run `codehands doctor`", m.options.Label, err)
	}
	return conn, nil
}

// Conn returns the shared server, which is not confined.
func (m *Machine) Conn(ctx context.Context) (*execclient.Conn, error) { return m.server.Conn(ctx) }

// Files returns the server for file calls, which is not confined and must run no caller's command.
func (m *Machine) Files(ctx context.Context) (*execclient.Conn, error) {
	// The shared server goes first: it finds Codex, and any call may be the one that revives it.
	if _, err := m.Conn(ctx); err != nil {
		return nil, err
	}
	return m.files.Conn(ctx)
}

// Base returns the machine's system and folders.
func (m *Machine) Base(ctx context.Context) (Base, error) { return m.base.Get(ctx) }

func (m *Machine) findBase(ctx context.Context) (Base, error) {
	conn, err := m.Conn(ctx)
	if err != nil {
		return Base{}, err
	}
	base := Base{Info: conn.Info}
	var state string
	for folder, spelling := range map[*string]string{&base.Home: "~", &base.Cache: m.options.Cache, &state: m.options.State} {
		if *folder, _, err = conn.Resolve(ctx, expand(conn.Info, spelling)); err != nil {
			return Base{}, err
		}
	}
	base.Private = []string{state, base.Cache}
	return base, nil
}

func expand(info execclient.Info, spelling string) string {
	return info.System.Join(info.Home, info.System.ExpandHome(spelling, info.Home))
}

// Fault says why a server is down, or returns nil.
func (m *Machine) Fault() error { return cmp.Or(m.server.Fault(), m.files.Fault()) }

// Close ends the servers and every sandbox.
func (m *Machine) Close() {
	m.stop()
	m.files.Close()
	m.server.Close()
}

// Scope resolves a workspace's root and returns what its calls may touch.
// readOnly lists the machine's read-only workspaces, as the owner wrote them.
func (m *Machine) Scope(ctx context.Context, spelling string, readOnly []string) (policy.Scope, error) {
	survey, err := m.survey(ctx)
	if err != nil {
		return policy.Scope{}, err
	}
	system := survey.System
	scope := policy.Scope{
		System: system, Home: survey.Home, Spelling: expand(survey.conn.Info, spelling),
		ReadOnly: slices.Contains(readOnly, spelling), Frozen: []string{survey.CodexRoot}, Private: survey.Private,
	}
	root, err := survey.find(ctx, spelling)
	if err != nil {
		return policy.Scope{}, err
	} else if !root.IsDirectory {
		return policy.Scope{}, fault.New(fault.NotFound, "the workspace %s is not a folder on %s today; the owner can restore it or run `codehands remove`", scope.Spelling, m.options.Label)
	} else if survey.escapes(root) {
		return policy.Scope{}, fault.New(policy.OutsideWorkspace, "the workspace %s is a link inside another workspace, where any command could redirect it; the owner can add its real path instead", scope.Spelling)
	}
	scope.Root = root.path
	for _, inner := range survey.canonical(ctx, readOnly) {
		if inner != scope.Root && system.Contains(scope.Root, inner) {
			scope.Frozen = append(scope.Frozen, inner)
		}
	}
	return scope, scope.CheckRoot()
}

// Package gate is the only door to a workspace. A tool gets a Call, bound to
// one caller and one reading of the config, and through it a Workspace. Every
// method there decides, asks the owner if need be, checkpoints, acts and records.
package gate

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"codehands/execclient/codex"
	"codehands/router/approval"
	"codehands/router/audit"
	"codehands/router/config"
	"codehands/router/internal/jobs"
	"codehands/router/state"
)

// Options are the parts that a gate works with.
type Options struct {
	State     state.Dir
	Config    *config.Store
	Audit     *audit.Log
	Approvals *approval.Board
	// Progress shows the download of Codex. It may be nil.
	Progress io.Writer
}

// Gate serves all callers. It is safe for concurrent use.
type Gate struct {
	options Options
	cache   string
	life    context.Context
	stop    context.CancelFunc
	callers *callers

	commands commands
	gateHistory
	gateSecrets
	gateReach

	updating sync.Mutex
	world    atomic.Pointer[world]
}

// New returns a gate. It starts nothing until Prepare or a call needs it.
func New(options Options) (*Gate, error) {
	g := &Gate{options: options}
	var err error
	if g.cache, err = codex.CacheDir(); err != nil {
		return nil, err
	}
	if g.callers, err = loadCallers(options.State); err != nil {
		return nil, err
	}
	g.life, g.stop = context.WithCancel(context.Background())
	if err := g.openSecrets(); err != nil {
		g.stop()
		return nil, err
	}
	g.openHistory()
	g.commands.table = jobs.Open(options.State)
	g.openReach()
	g.world.Store(&world{})
	g.current()
	// Jobs in a removed workspace must end even if no call comes.
	options.Config.OnChange(func(*config.Config) { g.current() })
	return g, nil
}

// Prepare gets this machine ready, so that the first command need not wait: it
// finds or fetches Codex, tests the sandbox and reads the owner's set-up. Its
// error names the fix.
func (g *Gate) Prepare(ctx context.Context) error {
	local := g.current().hosts[""]
	go local.Login(ctx) //nolint:errcheck // the first command meets the same error
	go local.Files(ctx) //nolint:errcheck // and so does the first file call
	go g.prepareSecrets(ctx)
	return local.SelfTest(ctx)
}

// Health says why this machine's executor is down, or returns nil. Its text may hold paths.
func (g *Gate) Health() error { return g.current().hosts[""].Fault() }

// Close ends every job, sandbox and executor.
func (g *Gate) Close() {
	g.gateway.Close()
	g.closeCommands()
	g.closeHistory()
	g.masker.Close()
	g.updating.Lock()
	defer g.updating.Unlock()
	g.stop()
	var closing sync.WaitGroup
	for _, host := range g.world.Load().hosts {
		closing.Go(host.Close)
	}
	closing.Wait()
}

package gate

import (
	"context"

	"codehands/execclient/codex"
	"codehands/policy"
)

// Report is what a check-up found on a machine that answered.
type Report struct {
	Version string // of its Codex
	System  policy.System
	// Sandbox is nil if a real command ran in a real sandbox. Otherwise it names the fix.
	Sandbox error
}

// CheckMachine tries one of the config's machines, or this one for "", on an
// executor of its own. It disturbs no running gate, and needs only the options'
// State, Config and Progress.
func CheckMachine(ctx context.Context, options Options, name string) (Report, error) {
	cache, err := codex.CacheDir()
	if err != nil {
		return Report{}, err
	}
	g := &Gate{options: options, cache: cache, callers: &callers{}}
	host, err := (&world{hosts: g.hostsFor(options.Config.Current(), &world{})}).host(name)
	if err != nil {
		return Report{}, err
	}
	defer host.Close()
	base, err := host.Base(ctx)
	if err != nil {
		return Report{}, err
	}
	return Report{Version: base.Version, System: base.System, Sandbox: host.SelfTest(ctx)}, nil
}

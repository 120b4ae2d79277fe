package gate

import (
	"context"

	"codehands/execclient/codex"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// Probed is what was found by trying a machine for real.
type Probed struct {
	Version, System, Binary string  // of its exec-server
	Sandbox                 error   // nil only if the self-test passed
	Workspaces              []error // why each of its workspaces that cannot be opened cannot
}

// Probe starts an exec-server of its own on a machine, and tests the sandbox and
// the workspaces there. It needs no audit log or approvals and touches no state,
// so it can run beside a core.
func Probe(ctx context.Context, options Options, name string) (Probed, error) {
	cache, err := codex.CacheDir()
	if err != nil {
		return Probed{}, err
	}
	settings := options.Config.Current()
	address := config.Machine{CodexBinary: settings.CodexBinary}
	if name != "" {
		address = settings.Machines[name]
	}
	described := (&Gate{options: options, cache: cache}).machineOptions(name, address)
	described.OnCrash = func() {}
	host := machine.New(described)
	defer host.Close()

	base, err := host.Base(ctx)
	if err != nil {
		return Probed{}, err
	}
	probed := Probed{Version: base.Version, System: string(base.System), Binary: base.Codex(), Sandbox: host.SelfTest(ctx)}
	for _, path := range described.Workspaces() {
		if _, err := host.Scope(ctx, path, nil); err != nil {
			probed.Workspaces = append(probed.Workspaces, err)
		}
	}
	return probed, nil
}

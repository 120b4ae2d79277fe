package router

import (
	"context"
	"io"

	"codehands/router/config"
	"codehands/router/internal/gate"
	"codehands/router/state"
)

// Probe tries the executor, sandbox and workspaces of a machine for real, with
// or without a running core. This machine's name is empty.
func Probe(ctx context.Context, dir state.Dir, settings *config.Store, machine string, progress io.Writer) (gate.Probed, error) {
	return gate.Probe(ctx, gate.Options{State: dir, Config: settings, Progress: progress}, machine)
}

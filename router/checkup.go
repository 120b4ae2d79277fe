package router

import (
	"context"
	"io"

	"codehands/router/config"
	"codehands/router/internal/gate"
	"codehands/router/state"
)

// MachineReport is what CheckMachine found.
type MachineReport = gate.Report

// CheckMachine starts Codex on one of the config's machines, or on this one for
// "", and runs a command in its sandbox. It works with or without a running core.
func CheckMachine(ctx context.Context, dir state.Dir, store *config.Store, name string, progress io.Writer) (MachineReport, error) {
	return gate.CheckMachine(ctx, gate.Options{State: dir, Config: store, Progress: progress}, name)
}

package gate

import (
	"context"

	"codehands/policy"
	"codehands/policy/fault"
)

// notFound is the error for a missing path.
func (w *Workspace) notFound(_ context.Context, path policy.Path) error {
	return fault.New(fault.NotFound, "%s does not exist; list its folder to see what does", path)
}

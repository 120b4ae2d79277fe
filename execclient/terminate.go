package execclient

import (
	"context"
	_ "embed"

	"codehands/policy"
)

// markVariable is inherited by everything a process starts. It finds children
// that left the process group, which is all that the server can end.
const markVariable = "CODEHANDS_PROCESS"

//go:embed terminate.sh
var terminateScript string

// Terminate ends the process and everything it started, even after it has exited.
func (p *Process) Terminate(ctx context.Context) error {
	if p.conn.Info.System != policy.Windows { // there the server's job object holds the whole tree
		// Even if this cannot start, the process group still ends below.
		_, _ = p.conn.Run(ctx, SystemCommand("sh", "-c", terminateScript, "sh", markVariable+"="+p.id))
	}
	return p.conn.call(ctx, "process/terminate", processParams{ID: p.id}, nil)
}

// kill ends the process group, for callers that have nobody to report to.
func (p *Process) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = p.conn.call(ctx, "process/terminate", processParams{ID: p.id}, nil)
}

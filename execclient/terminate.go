package execclient

import (
	"cmp"
	"context"
	_ "embed"

	"codehands/policy"
)

// markVariable is inherited by everything a process starts. It finds children
// that left the process group, which is all that the server can end.
const markVariable = "CODEHANDS_PROCESS"

// sandboxVariable does the same for all that runs in a macOS sandbox.
const sandboxVariable = "CODEHANDS_SANDBOX"

//go:embed terminate.sh
var terminateScript string

// Terminate ends the process and everything it started, even after it has exited.
func (p *Process) Terminate(ctx context.Context) error {
	cmp.Or(p.conn.outside, p.conn).endMarked(ctx, markVariable, p.id) // even if that cannot start, the process group still ends
	return p.conn.call(ctx, "process/terminate", processParams{ID: p.id}, nil)
}

func (c *Conn) endMarked(ctx context.Context, variable, id string) {
	if c.Info.System != policy.Windows { // there the server's job object holds the whole tree
		_, _ = c.Run(ctx, SystemCommand("sh", "-c", terminateScript, "sh", variable, id))
	}
}

// endOrphansOf ends what the processes of a server that was killed left running.
func (c *Conn) endOrphansOf(ctx context.Context, dead *Conn) {
	for _, id := range <-dead.orphans {
		c.endMarked(ctx, markVariable, id)
	}
}

// kill ends the process group, for callers that have nobody to report to.
func (p *Process) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = p.conn.call(ctx, "process/terminate", processParams{ID: p.id}, nil)
}

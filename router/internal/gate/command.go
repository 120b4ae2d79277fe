package gate

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/policy/guard"
	"codehands/router/approval"
	"codehands/router/internal/jobs"
)

// Command is what a caller wants to run: a Script for the shell, or an Argv.
type Command struct {
	Script      string
	Argv        []string
	Cwd         string
	Env         map[string]string
	Unsandboxed bool
	// Stdin is all the input there will be, unless the command is Interactive.
	Stdin       string
	Interactive bool
	TTY         bool
	Timeout     time.Duration // 0 for none
	Ports       []int         // to publish on this machine's loopback
	AwaitedPort int           // for WaitForPort; 0 for none
}

// commands is the gate's state for running things.
type commands struct {
	table  *jobs.Table
	guard  atomic.Pointer[compiledGuard]
	relays sync.Map // *execclient.Conn to its *machine.Lazy[*inside.Link]
}

func (g *Gate) closeCommands() {
	running := slices.DeleteFunc(g.commands.table.List(), func(job *jobs.Job) bool { return job.State().Closed() })
	g.commands.table.Close()
	var ending sync.WaitGroup
	for _, job := range running {
		if p := processOf(job); p != nil && p.lease.sandbox == nil { // a sandbox takes its processes with it
			ending.Go(p.kill)
		}
	}
	ending.Wait()
}

// Busy reports whether a job is running.
func (g *Gate) Busy() bool { return g.commands.table.Running() > 0 }

// launch is a command that policy allows, once the owner has approved its requests.
type launch struct {
	Command
	checked  guard.Checked
	lease    *lease
	env      policy.Env
	helper   string // our own binary, if it may be run there
	requests []approval.Request
}

// CommandApprovals returns what the owner must approve before Start would run the command.
func (w *Workspace) CommandApprovals(ctx context.Context, command Command) []approval.Request {
	if _, sandboxWorks := w.site.warm.Known(); sandboxWorks && !command.Unsandboxed {
		return nil
	}
	planned, err := w.plan(ctx, command)
	if err != nil {
		return nil
	}
	planned.lease.release()
	return planned.requests
}

// plan decides on a command and changes nothing. The caller must release the lease.
func (w *Workspace) plan(ctx context.Context, command Command) (*launch, error) {
	checked, err := w.checkCommand(ctx, command)
	if err != nil {
		return nil, err
	}
	// Even a command that leaves it has the sandbox checked, which ends a stale one.
	l, err := w.confined(ctx)
	if err != nil {
		return nil, err
	}
	if command.Unsandboxed && l.sandbox != nil {
		l.release()
		if l, err = w.unconfined(ctx); err != nil {
			return nil, err
		}
	}
	planned := &launch{Command: command, checked: checked, lease: l, helper: l.login.Helper, env: l.env.With(w.System().SpellNames(w.settings.Env))}
	if w.needsLeave(l) {
		err = w.planLeaving(ctx, planned)
	}
	maps.Copy(planned.env, w.System().SpellNames(checked.Env()))
	return planned, err
}

// needsLeave reports whether work on the lease is outside a sandbox that the owner wants.
func (w *Workspace) needsLeave(l *lease) bool { return l.sandbox == nil && w.settings.Sandbox.Enabled }

// Start runs a command. The caller must call Finish on the job.
func (w *Workspace) Start(ctx context.Context, command Command) (job *Job, err error) {
	defer func() {
		if err != nil {
			w.record("run", command.Script+strings.Join(command.Argv, " "), &err)
		}
	}()
	planned, err := w.plan(ctx, command)
	if err != nil {
		return nil, err
	}
	p := &process{lease: planned.lease, workspace: w, checked: planned.checked, typing: planned.checked.Typing(), tty: command.TTY}
	p.stdinClosed = !command.Interactive
	p.atEnd(planned.lease.release)
	if job, err = w.start(ctx, planned, p); err != nil {
		p.cleanUp()
	}
	return job, err
}

func (w *Workspace) start(ctx context.Context, planned *launch, p *process) (*Job, error) {
	argv, err := planned.argv(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := w.openPorts(ctx, p, planned.Ports); err != nil {
		return nil, err
	}
	if err := w.call.gate.options.Approvals.Require(planned.requests...); err != nil {
		return nil, err
	}
	if planned.AwaitedPort != 0 {
		p.awaitedPort, p.earlierListeners = planned.AwaitedPort, w.listeners(ctx, p.lease, planned.AwaitedPort)
	}
	job := &Job{call: w.call, workspace: w, process: p, action: "run", subject: planned.checked.String()}
	if planned.lease.sandbox == nil {
		job.action = "run-unsandboxed"
	}
	if err := job.track(ctx); err != nil {
		return nil, err
	}
	job.Job, err = p.start(ctx, execclient.Command{
		Argv: argv, Dir: planned.checked.Cwd(), Env: planned.env, TTY: planned.TTY, Stdin: planned.takesInput(),
	}, planned.Timeout)
	if err != nil {
		job.tracked.finish()
		return nil, w.explainStart(ctx, planned.checked, err)
	}
	if planned.Stdin != "" {
		p.send(p.frame([]byte(planned.Stdin), true))
	}
	return job, nil
}

// explainStart tells a bad folder from a missing program, which the executor does not.
func (w *Workspace) explainStart(ctx context.Context, command guard.Checked, err error) error {
	if !fault.Is(err, execclient.CommandNotFound) && !fault.Is(err, fault.NotADirectory) {
		return err
	}
	found, missing := w.findExisting(ctx, command.Cwd(), policy.Read)
	switch {
	case missing != nil:
		return missing
	case !found.IsDirectory:
		return fault.New(fault.NotADirectory, "%s is not a folder; give cwd the folder to run in", found.Path)
	case len(command.Argv()) > 0:
		return errNoProgram(command)
	}
	return err
}

package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"codehands/policy/fault"
	"codehands/policy/hint"
	"codehands/router/audit"
	"codehands/router/internal/jobs"
)

// Job is one call's access to a job.
type Job struct {
	*jobs.Job
	call      *Call
	workspace *Workspace
	process   *process // nil for a download, a lost job, and once the router has restarted

	action, subject string // for the audit log
	tracked         *trackedCommand
}

// Jobs lists the jobs of all callers, oldest first.
func (c *Call) Jobs() []*jobs.Job { return c.gate.commands.table.List() }

// Job finds a job, whoever started it.
func (c *Call) Job(ctx context.Context, id string) (*Job, error) {
	found, err := c.gate.commands.table.Get(id)
	if err != nil {
		return nil, err
	}
	job := &Job{Job: found, call: c, process: processOf(found)}
	site, err := c.named(ctx, found.Workspace)
	if err == nil {
		job.workspace, err = c.enter(ctx, site)
	}
	if origin, ok := found.Origin.(*Workspace); ok && err != nil {
		// The workspace is gone or out of reach, but its secrets are still known.
		job.workspace, err = origin, nil
	}
	return job, err
}

// Cwd returns the folder in which a job that this call started runs.
func (j *Job) Cwd() string { return j.process.checked.Cwd() }

// Output returns the job's output, masked with the secrets of this moment.
func (j *Job) Output() jobs.Reader { return j.Reader(j.workspace.maskerWith(j.EnvFiles)) }

// track checkpoints the workspace before the job gets something new to do.
func (j *Job) track(ctx context.Context) (err error) {
	j.workspace.countChange()
	j.tracked, err = j.workspace.trackCommand(ctx, j.subject)
	return err
}

// Finish says that the call has stopped waiting for what it started or typed.
func (j *Job) Finish() ChangedFiles {
	state := j.State()
	action := audit.Action{Kind: j.action, Workspace: j.workspace.settings.Name, Subject: j.subject, ExitCode: state.ExitCode}
	if status := state.Status(); status != jobs.Succeeded {
		action.Outcome = string(status)
	}
	j.call.record(action, nil)
	if j.action != inputAction && !state.Closed() {
		defer j.process.atEnd(j.tracked.background())
	}
	return j.tracked.finish()
}

// Release says that the caller has all the output of a closed job and no need of its id.
func (j *Job) Release() { j.call.gate.commands.table.Release(j.Job) }

func (j *Job) record(kind string, err *error) {
	j.call.record(audit.Action{Kind: kind, Workspace: j.workspace.settings.Name, Subject: j.Command}, *err)
}

func (j *Job) mayControl() error {
	if j.call.caller.ReadOnly {
		return fault.New(fault.ReadOnly, "this connection may only read; the owner can connect it again with full access")
	}
	return nil
}

// Interrupt does what Ctrl-C does, and reports whether there was anything to interrupt.
func (j *Job) Interrupt(ctx context.Context) (sent bool, err error) {
	defer j.record("interrupt", &err)
	if err := j.mayControl(); err != nil || j.process == nil || j.State().Closed() {
		return false, err
	}
	p := j.process
	p.input.Lock()
	defer p.input.Unlock()
	if !j.TTY || j.State().Ended() || p.backedUp() {
		return true, p.Interrupt(ctx)
	}
	// The terminal knows which of a shell's jobs is in front. It also drops the line being typed.
	rail, err := j.call.guard()
	if err != nil {
		return false, err
	}
	p.typing, _ = rail.CheckTyped(p.typing, controlC) // a refusal leaves it as it was
	return true, p.Write(ctx, []byte(controlC))
}

// Terminate ends the job and all that it started, and reports whether any of it was running.
func (j *Job) Terminate(ctx context.Context) (wasRunning bool, err error) {
	defer j.record("terminate", &err)
	if err := j.mayControl(); err != nil {
		return false, err
	}
	wasRunning = !j.State().Closed()
	if cancel, isDownload := j.Control().(context.CancelFunc); isDownload {
		cancel()
	} else if j.process != nil && j.process.lease.Alive() {
		if err := j.process.Terminate(ctx); err != nil && j.process.lease.Alive() {
			return wasRunning, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	j.WaitForClose(ctx)
	return wasRunning, nil
}

// Hint says how to get past the sandbox if that is probably why the job, which
// printed output, went wrong.
func (j *Job) Hint(output string) string {
	p, state := j.process, j.State()
	if p == nil || p.lease.sandbox == nil {
		return ""
	}
	box, failed := p.lease.sandbox, state.Ended() && state.Status() != jobs.Succeeded
	refused := slices.DeleteFunc(box.refusedSince(j.StartedAt), func(r refusal) bool {
		// Another job may have asked for it, unless this one failed or names it.
		return !strings.Contains(output+j.Command, r.host) && (!failed || r.at.After(state.EndedAt))
	})
	if len(refused) > 0 {
		var hints []string
		for _, r := range refused[:min(len(refused), 3)] {
			hints = append(hints, "The sandbox refused "+r.host+": "+r.err.Error())
		}
		return strings.Join(hints, "\n")
	}
	return hint.For(hint.Run{
		Command: j.Command, Output: output, Failed: failed, Cwd: p.checked.Cwd(),
		Scope: box.scope, Profile: box.Profile, Home: box.Env["HOME"], Enclosing: box.Enclosing,
	})
}

package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"codehands/execclient"
	"codehands/patchhelper"
	"codehands/policy/guard"
	"codehands/router/internal/jobs"
)

const (
	killTimeout       = 10 * time.Second
	longestJobCommand = 500
)

// process is the gate's handle on a job, which outlasts the call that started it.
type process struct {
	*execclient.Process
	job       *jobs.Job
	lease     *lease
	workspace *Workspace // as it was then
	checked   guard.Checked
	tty       bool
	framed    bool // it runs under the helper that can close its input

	awaitedPort      int
	earlierListeners []string // on that port, before it started

	mu       sync.Mutex // held while it starts
	cleanUps []func()
	over     bool

	input       sync.Mutex
	typing      guard.Typing
	sending     <-chan error
	stdinClosed bool
}

// processOf returns nil for a job with no process in this router.
func processOf(job *jobs.Job) *process {
	p, ok := job.Control().(*process)
	if !ok {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Process == nil {
		return nil
	}
	return p
}

func (w *Workspace) addJob(command string, tty bool, control any, envFiles ...string) (*jobs.Job, error) {
	shown := patchhelper.Clip(w.Masker().MaskArguments(command), 0, longestJobCommand)
	return w.call.gate.commands.table.Add(jobs.Spec{Command: shown, Workspace: w.settings.Location(), TTY: tty, EnvFiles: envFiles}, w, control)
}

func (p *process) start(ctx context.Context, command execclient.Command, timeout time.Duration) (_ *jobs.Job, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	envFiles := p.workspace.envFilesIn(p.checked.String(), p.checked.Cwd())
	if p.job, err = p.workspace.addJob(p.checked.String(), p.tty, p, envFiles...); err != nil {
		return nil, err
	}
	p.Process, err = p.lease.Start(ctx, command, func(stream execclient.Stream, chunk []byte) {
		if stream == execclient.Stderr {
			p.job.Write(jobs.Stderr, chunk)
		} else {
			p.job.Write(jobs.Stdout, chunk)
		}
	})
	if err != nil {
		p.job.Close("it did not start")
		p.workspace.call.gate.commands.table.Remove(p.job)
		return nil, err
	}
	go p.follow(timeout)
	return p.job, nil
}

// follow tells the job table how the process ends.
func (p *process) follow(timeout time.Duration) {
	defer context.AfterFunc(p.lease.granted, p.kill)()
	p.awaitExit(timeout)
	<-p.Closed()
	p.cleanUp()
	reason := "its executor stopped before all its output had arrived; check what it did, then start it again"
	if p.lease.granted.Err() != nil {
		reason = "it was ended because the owner took rights from its workspace"
	}
	if p.OutputLost() {
		p.job.LoseOutput(reason)
	}
	p.job.Close(reason)
}

// awaitExit lifts the timeout at the exit, since a server left in the background is meant to go on.
func (p *process) awaitExit(timeout time.Duration) {
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() {
			p.job.TimeOut()
			p.kill()
		}).Stop()
	}
	if code, err := p.Result(); err == nil {
		p.job.Exit(code)
	}
}

func (p *process) kill() { terminate(p.Process) }

// terminate is for those with nobody to report to.
func terminate(p *execclient.Process) {
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	_ = p.Terminate(ctx) // it fails only when the executor is gone
}

// atEnd arranges a clean-up for when the process's output closes.
func (p *process) atEnd(cleanUp func()) {
	p.mu.Lock()
	over := p.over
	if !over {
		p.cleanUps = append(p.cleanUps, cleanUp)
	}
	p.mu.Unlock()
	if over {
		cleanUp()
	}
}

func (p *process) cleanUp() {
	p.mu.Lock()
	cleanUps := p.cleanUps
	p.cleanUps, p.over = nil, true
	p.mu.Unlock()
	for _, cleanUp := range slices.Backward(cleanUps) {
		cleanUp()
	}
}

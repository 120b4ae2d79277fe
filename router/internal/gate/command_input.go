package gate

import (
	"context"
	"strings"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/inside"
	"codehands/router/internal/secrets"
)

// StdinClosed is the code of input for a job that takes no more.
const StdinClosed = execclient.StdinClosed

const (
	inputAction = "input"
	controlC    = "\x03"
	// sendPatience is how long a call waits for a process to take its input.
	sendPatience = 5 * time.Second
)

// Input is what a caller types into a job.
type Input struct {
	Text  string
	Close bool
}

// InputApprovals returns what the owner must approve before Write would send the
// input. A shell outside the sandbox would otherwise run anything unseen.
func (j *Job) InputApprovals(input Input) []approval.Request {
	p := j.process
	if p == nil || j.State().Ended() || !j.workspace.needsLeave(p.lease) || input.Text == "" || j.TTY && input.Text == controlC {
		return nil
	}
	request := j.workspace.request(approval.Input, input.Text)
	request.Cwd, request.Details = p.checked.Cwd(), []string{"typed into " + j.ID + ": " + j.Command}
	if mentionsGit(input.Text) {
		request.Details = append(request.Details, "git may run hooks and settings that sandboxed commands can write, which are not shown for typed input")
	}
	return []approval.Request{request}
}

// Write sends input. Unless it fails, the caller must call Finish.
func (j *Job) Write(ctx context.Context, input Input) (err error) {
	defer func() {
		if err != nil {
			j.record(inputAction, &err)
		}
	}()
	p := j.process
	if err := j.mayControl(); err != nil {
		return err
	} else if p == nil || j.State().Ended() {
		return fault.New(StdinClosed, "%s has ended; start it again", j.ID)
	}
	p.input.Lock()
	defer p.input.Unlock()
	if err := j.checkInput(ctx, input); err != nil {
		return err
	}
	rail, err := j.call.guard()
	if err != nil {
		return err
	}
	typing, err := rail.CheckTyped(p.typing, input.Text)
	if err != nil {
		return err
	}
	if err := j.call.gate.options.Approvals.Require(j.InputApprovals(input)...); err != nil {
		return err
	}
	j.action, j.subject = inputAction, j.Command // what is typed may be a password
	if err := j.track(ctx); err != nil {
		return err
	}
	p.typing, p.sending = typing, p.send(p.frame([]byte(input.Text), input.Close))
	p.stdinClosed = input.Close && !p.tty // a terminal can be read again
	select {
	case err = <-p.sending:
		p.sending = nil
	case <-time.After(sendPatience): // it stays queued, and the next write says so
	case <-ctx.Done():
	}
	if err != nil {
		j.tracked.finish()
	}
	return err
}

func (j *Job) checkInput(ctx context.Context, input Input) error {
	p := j.process
	switch {
	case p.stdinClosed:
		return fault.New(StdinClosed, "the input of %s is closed; start it with process_start to type into it", j.ID)
	case p.backedUp():
		return fault.New(fault.LimitReached, "%s has not read its earlier input yet; check it with process_read, or end it", j.ID)
	case input.Close && !p.framed && !p.tty:
		return fault.New(fault.Unsupported, "closing this input needs codehands on the PATH of that machine, outside any workspace; use process_run with stdin instead")
	case p.lease.granted.Err() != nil || p.lease.stale(ctx):
		return fault.New(StdinClosed, "%s takes no more input, because the folder, git set-up or rights of its workspace changed; end it and start it again", j.ID)
	}
	return secrets.Refuse(input.Text)
}

// backedUp reports whether earlier input is still waiting to go out.
func (p *process) backedUp() bool { return p.sending != nil && len(p.sending) == 0 }

// frame returns the bytes that deliver text and, if asked, the end of the input.
func (p *process) frame(text []byte, thenClose bool) []byte {
	switch {
	case p.framed:
		return inside.Input(text, thenClose)
	case p.tty:
		return []byte(keystrokes(p.lease.Info.System, string(text), thenClose))
	}
	return text
}

func keystrokes(system policy.System, text string, thenClose bool) string {
	switch {
	case system == policy.Windows && thenClose:
		return keystrokes(system, text+"\x1a\n", false)
	case system == policy.Windows:
		return strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	case !thenClose:
		return text
	case text == "" || strings.HasSuffix(text, "\n"):
		return text + "\x04"
	}
	return text + "\x04\x04" // the first only ends the line
}

// send writes in the background, so that a process which is slow to read
// neither holds up a call nor gets half of its input.
func (p *process) send(input []byte) <-chan error {
	sent := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		go func() {
			select {
			case <-p.Closed():
				// The answer to a write can come after the end that it caused.
				time.AfterFunc(sendPatience, cancel)
			case <-ctx.Done():
			}
		}()
		sent <- p.Write(ctx, input)
	}()
	return sent
}

package history

import (
	"context"
	"slices"
	"time"
)

// Unattributed is the tool of a step whose changes may be the owner's. Such a
// step is undone only by its number.
const Unattributed = "unattributed"

// Command is a command whose changes are being tracked.
type Command struct {
	action
	history *History
	started time.Time
	changes []change
}

// BeginCommand brings the checkpoint up to date. The command must not run if
// that fails. Whatever changes until End is part of step.
func (h *History) BeginCommand(ctx context.Context, step *Step, summary string) (*Command, error) {
	if err := h.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer h.endTurn()
	// An edit that slipped in between the scan and the start would look like the command's work.
	h.setStarting(true)
	defer h.setStarting(false)
	if err := h.catchUp(ctx); err != nil {
		return nil, refusal(err)
	}
	c := &Command{step: step, summary: summary, history: h, started: time.Now()}
	h.mu.Lock()
	defer h.mu.Unlock()
	was := h.log.running
	h.log.addRunning("`" + summary + "`")
	if err := h.log.flush(); err != nil {
		h.log.addRunning(was)
		return nil, refusal(err)
	}
	h.commands = append(h.commands, c)
	return c, nil
}

func (h *History) setStarting(starting bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.starting = starting
}

// Detach keeps watch while the command lives on as a job after End. Call
// release once it has ended.
func (c *Command) Detach() (release func()) {
	h := c.history
	h.mu.Lock()
	defer h.mu.Unlock()
	h.jobs = append(h.jobs, c)
	return func() {
		_ = h.stopTracking(c, &h.jobs, h.catchUp) // the next scan finds what this one missed
	}
}

// End records and returns what changed. If it fails, the old contents are
// still safe, and the changes become an unattributed step later.
func (c *Command) End() (Report, error) {
	h := c.history
	err := h.stopTracking(c, &h.commands, func(ctx context.Context) error { return c.newScan().changed(ctx) })
	h.mu.Lock()
	defer h.mu.Unlock()
	report := Report{Files: filesOf(c.changes), Overlapped: c.step.overlapped}
	c.changes = nil
	return report, err
}

// Report is what changed while one command ran.
type Report struct {
	Files []FileChange
	// Overlapped says that some of it may be the work of another command or job.
	Overlapped bool
}

func (h *History) stopTracking(c *Command, list *[]*Command, lastLook func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(h.ctx, settleTimeout)
	defer cancel()
	h.turn <- struct{}{}
	defer h.endTurn()
	err := lastLook(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	*list = slices.DeleteFunc(*list, func(other *Command) bool { return other == c })
	if err != nil {
		return err
	}
	return h.markIdle()
}

// markIdle notes, after a complete scan, that changes are the owner's again.
func (h *History) markIdle() error {
	if h.log.running != "" && len(h.commands)+len(h.jobs) == 0 {
		h.log.addRunning("")
	}
	return h.log.flush()
}

func (c *Command) newScan() *scan {
	h := c.history
	s := h.newScan(func(log *ledger, changes []change) {
		other := func(o *Command) bool { return o.step != c.step }
		if !c.step.overlapped && (slices.ContainsFunc(h.commands, other) || slices.ContainsFunc(h.jobs, other)) {
			c.step.overlapped = true
			log.addStep(c.step)
		}
		c.step.command = true
		c.record(log, changes)
		c.changes = append(c.changes, changes...)
	})
	s.started = c.started
	return s
}

// scanForWhoeverRuns returns a scan that blames the oldest running command,
// else nobody in particular if a job runs or a command went unrecorded, else
// the owner.
func (h *History) scanForWhoeverRuns() *scan {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.commands) > 0 {
		return h.commands[0].newScan()
	}
	if h.log.running == "" {
		return h.newScan(nil)
	}
	unknown := &action{step: NewStep(Unattributed)}
	unknown.step.command = true
	s := h.newScan(unknown.record)
	if len(h.jobs) > 0 {
		s.started = h.jobs[0].started
		unknown.summary = "while `" + h.jobs[len(h.jobs)-1].summary + "` ran in the background"
	} else {
		unknown.summary, unknown.step.interrupted = "during or after "+h.log.running, true
	}
	return s
}

// catchUp records all that has happened in the tree. It needs the turn.
func (h *History) catchUp(ctx context.Context) error {
	if err := h.settleAbandoned(ctx); err != nil {
		return err
	}
	if err := h.scanForWhoeverRuns().changed(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.markIdle()
}

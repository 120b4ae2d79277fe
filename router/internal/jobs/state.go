package jobs

import "time"

// State is how far a job has come.
type State struct {
	ExitCode *int      `json:"exitCode"` // nil while it runs, and if it was lost
	TimedOut bool      `json:"timedOut"`
	Lost     string    `json:"lost"`    // why its end will never be known
	EndedAt  time.Time `json:"endedAt"` // when it exited or was lost
	ClosedAt time.Time `json:"closedAt"`
}

// Ended reports whether the process exited or was lost.
func (s State) Ended() bool { return !s.EndedAt.IsZero() }

// Closed reports whether all output has arrived. A background child can delay that.
func (s State) Closed() bool { return !s.ClosedAt.IsZero() }

// Status sums up a State.
type Status string

// The statuses.
const (
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	TimedOut  Status = "timed_out"
	Lost      Status = "lost"
)

// Status sums up the state.
func (s State) Status() Status {
	switch {
	case !s.Ended():
		return Running
	case s.ExitCode == nil:
		return Lost
	case s.TimedOut:
		return TimedOut
	case *s.ExitCode != 0:
		return Failed
	}
	return Succeeded
}

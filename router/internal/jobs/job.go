// Package jobs keeps the table of commands and everything they print.
//
// Output is cleaned as it arrives and masked as it is read. A place in it is a
// seq: the number of bytes of both streams that come before. Short output stays
// in memory; the rest goes to files, of which a flood loses the middle ones.
package jobs

import (
	"os"
	"sync"
	"time"

	"codehands/router/state"
)

// Stream is one of a process's outputs. A terminal counts as Stdout.
type Stream int

// The streams.
const (
	Stdout Stream = iota
	Stderr
)

var streams = [...]Stream{Stdout, Stderr}

func (s Stream) String() string { return [...]string{"stdout", "stderr"}[s] }

// Spec is what is known of a job when it starts.
type Spec struct {
	Command   string `json:"command"` // masked, since it is stored and listed
	Workspace string `json:"workspace"`
	TTY       bool   `json:"tty"`
	// EnvFiles are those that the command names. Its output is masked with them, after a restart too.
	EnvFiles []string `json:"envFiles,omitempty"`
}

// Job is one command and its output. It is safe for concurrent use.
type Job struct {
	Spec
	ID        string
	StartedAt time.Time
	// Origin is the starter's own note of where the job began. It is nil once the router has restarted.
	Origin any

	table  *Table
	saving sync.Mutex // taken before mu

	mu      sync.Mutex
	state   State
	control any
	tapes   [2]cleaner
	order   order
	latest  Stream
	changed chan struct{} // nil unless someone waits
	flusher *time.Timer
	kept    bool
	removed bool
}

// State returns the job's state now.
func (j *Job) State() State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// Control returns the starter's own handle on the process, or nil if the job
// was lost or the router has restarted.
func (j *Job) Control() any {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.control
}

// Write adds output.
func (j *Job) Write(stream Stream, chunk []byte) {
	if j.write(stream, chunk) {
		j.trim(j.table.sweep())
	}
}

// write reports whether it began a new file.
func (j *Job) write(stream Stream, chunk []byte) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state.Closed() {
		return false
	}
	if stream == Stdout && j.latest == Stderr {
		if lines := (mark{j.tapes[Stdout].lineStart, j.tapes[Stderr].lineStart}); j.order.worthExtending(lines) {
			j.show(lines)
		}
	}
	j.latest = stream
	tape := &j.tapes[stream]
	tape.write(chunk)
	j.wake()
	j.flushSoon()
	if len(tape.buffer) < spillAt {
		return false
	}
	files := len(tape.files)
	if files == 0 {
		j.makeFolder()
	}
	tape.spill()
	return len(tape.files) > files
}

// trim gives up the middle of the output when the job or the table is over its limit.
func (j *Job) trim(tableExcess int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	limits := j.table.limits
	target := min(limits.jobBytes+limits.fileBytes, j.onDisk()-tableExcess)
	for j.onDisk() > target {
		larger := &j.tapes[Stdout]
		if len(j.tapes[Stderr].files) > len(larger.files) {
			larger = &j.tapes[Stderr]
		}
		if !larger.dropMiddle() {
			return
		}
	}
}

func (j *Job) onDisk() int64 { return j.tapes[Stdout].onDisk() + j.tapes[Stderr].onDisk() }

// makeFolder leaves a failure to the write that follows, which reports it.
func (j *Job) makeFolder() { _ = os.MkdirAll(j.table.folder(j.ID), state.DirMode) }

// show gives the output up to a mark its seqs.
func (j *Job) show(to mark) {
	j.order = j.order.extend(to)
	for _, stream := range streams {
		j.tapes[stream].shown = j.order.end()[stream]
	}
}

// TimeOut records that the process is about to be killed for taking too long.
func (j *Job) TimeOut() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.TimedOut = !j.state.Ended()
}

// Exit records the exit code. Output may still follow.
func (j *Job) Exit(code int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.state.Ended() {
		j.state.ExitCode, j.state.EndedAt = &code, time.Now()
		j.wake()
	}
}

// LoseOutput marks a job whose output broke off, even though it may have exited.
func (j *Job) LoseOutput(reason string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.state.Closed() {
		j.state.Lost = reason
	}
}

// Close ends the output. A job that has not exited is lost, for the given reason.
func (j *Job) Close(reason string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.state.Ended() {
		j.control = nil // it would keep a dead sandbox in memory for a day
	}
	j.close(reason)
}

func (j *Job) close(reason string) {
	if j.state.Closed() {
		return
	}
	j.end(reason, time.Now())
	j.table.open.Add(-1)
	if j.kept {
		j.saveSoon()
	}
}

func (j *Job) end(reason string, now time.Time) {
	if !j.state.Ended() {
		j.state.Lost, j.state.EndedAt = reason, now
	}
	j.state.ClosedAt = now
	j.tapes[Stdout].finish()
	j.tapes[Stderr].finish()
	j.show(mark{j.tapes[Stdout].size(), j.tapes[Stderr].size()})
	j.wake()
}

func (j *Job) wake() {
	if j.changed != nil {
		close(j.changed)
		j.changed = nil
	}
}

// watch returns the state, and a channel that closes when it or the output changes.
func (j *Job) watch() (State, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.changed == nil {
		j.changed = make(chan struct{})
	}
	return j.state, j.changed
}

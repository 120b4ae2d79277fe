package jobs

import (
	"bytes"
	"context"
	"strings"
	"time"

	"codehands/router/internal/regex"
)

const (
	// A background child can hold the output open for ever. So after the exit,
	// a result waits only while output keeps coming, and no longer than this.
	quietAfterExit   = 200 * time.Millisecond
	longestAfterExit = time.Second
	searchOvertime   = 500 * time.Millisecond
	// overlap is how far back a pattern that spans lines can begin.
	overlap = 4 << 10
)

// WaitForExit waits until the process has ended and its output has arrived. It
// reports whether the process ended.
func (j *Job) WaitForExit(ctx context.Context) bool {
	state := j.waitUntil(ctx, State.Ended)
	if state.Ended() && !state.Closed() {
		ctx, cancel := context.WithDeadline(ctx, state.EndedAt.Add(longestAfterExit))
		defer cancel()
		j.WaitForQuiet(ctx, quietAfterExit)
	}
	return state.Ended()
}

// WaitForClose waits until all output has arrived.
func (j *Job) WaitForClose(ctx context.Context) { j.waitUntil(ctx, State.Closed) }

// WaitForQuiet waits until nothing has happened for a while, or the job is closed.
func (j *Job) WaitForQuiet(ctx context.Context, quiet time.Duration) {
	timer := time.NewTimer(quiet)
	defer timer.Stop()
	for state, changed := j.watch(); !state.Closed(); state, changed = j.watch() {
		select {
		case <-changed:
			timer.Reset(quiet)
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// WaitForOutput waits until there is output after seq, or the process ends or closes.
func (r Reader) WaitForOutput(ctx context.Context, seq int64) {
	hadEnded := r.State().Ended()
	r.waitUntil(ctx, func(state State) bool { return state.Closed() || state.Ended() != hadEnded || r.peek().seq() > seq })
}

// WaitFor waits until the masked output after seq matches pattern, or none can
// follow. It reports whether it matched. A terminal's echo of typed does not count.
func (r Reader) WaitFor(ctx context.Context, seq int64, pattern *regex.Pattern, typed string) (matched bool) {
	if !r.TTY {
		typed = ""
	}
	r.mu.Lock()
	from := r.order.markAt(seq)
	r.mu.Unlock()
	searching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	// What is already there is searched even when there is no time to wait.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(searchOvertime, cancel) })()
	matches := func(text []byte) bool {
		found, _ := pattern.Match(searching, withoutEcho(text, typed)) // scan sees the same end of time
		return found
	}
	r.waitUntil(ctx, func(state State) bool {
		end := r.peek()
		for _, stream := range streams {
			matched = matched || r.scan(searching, stream, &from[stream], end[stream], matches)
		}
		return matched || state.Closed()
	})
	return matched
}

func withoutEcho(text []byte, typed string) []byte {
	if typed == "" {
		return text
	}
	var rest []byte
	for line := range strings.Lines(strings.ReplaceAll(typed, "\r\n", "\n")) {
		if strings.HasPrefix(line, string(text[:min(len(text), len(line)+1)])) {
			return rest // the echo is still arriving
		}
		before, after, echoed := bytes.Cut(text, []byte(line))
		if !echoed {
			break
		}
		rest, text = append(rest, before...), after
	}
	return append(rest, text...)
}

// scan searches up to end, and moves from to where the next scan should begin.
func (r Reader) scan(ctx context.Context, stream Stream, from *int64, end int64, matches func([]byte) bool) bool {
	for *from < end && ctx.Err() == nil {
		block := r.window(stream, extent{*from, end}, blockSize)
		if block.isGap() {
			*from = block.to
			continue
		}
		if matches(r.masked(block)) {
			return true
		}
		if older := block.raw()[:max(0, len(block.raw())-overlap)]; len(older) > 0 {
			*from += int64(len(older))
			if newline := bytes.LastIndexByte(older, '\n'); newline >= 0 {
				*from -= int64(len(older) - newline - 1)
			}
		} else if block.to < end {
			*from = block.to
		}
		if block.to >= end {
			break
		}
	}
	return false
}

// peek is how far the output has come. Unlike look, it leaves the last line
// free to be redrawn, so that waiting does not collect progress frames.
func (r Reader) peek() mark {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.visible()
}

func (j *Job) waitUntil(ctx context.Context, done func(State) bool) State {
	for {
		state, changed := j.watch()
		if done(state) {
			return state
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return state
		}
	}
}

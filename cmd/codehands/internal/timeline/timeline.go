// Package timeline shows the audit log as its owner wants to read it: calls
// grouped into requests, with idle time set apart from working time.
package timeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/audit"
	"codehands/router/inert"
	"codehands/router/state"
)

// requestGap is the silence that ends a request. No client says where a person's
// request begins, but a model that is still at work calls again well within this.
const requestGap = 45 * time.Second

// Timeline prints records in the order that they were logged. It only ever
// appends lines, so it can share a terminal with prompts.
type Timeline struct {
	out     *term.Output
	request request
	chat    string // who made the last call shown
}

// A request is a run of calls with no long silence between them.
type request struct {
	start, end    time.Time
	working       time.Duration // while at least one call was running
	calls, failed int           // no calls once it has been summed up
	recent        []span        // of working time, in order and apart
}

type span struct{ start, end time.Time }

// maxSpans keeps memory flat under a client that never pauses.
const maxSpans = 1000

// New returns an empty timeline.
func New(out *term.Output) *Timeline { return &Timeline{out: out} }

// Live shows the calls made from now on, until ctx ends.
func Live(ctx context.Context, dir state.Dir, out *term.Output) error {
	_, reader, err := audit.Tail(dir, 0)
	if err != nil {
		return err
	}
	return New(out).Follow(ctx, reader)
}

// Follow shows each new record until ctx ends, and sums up a request once it has gone quiet.
func (t *Timeline) Follow(ctx context.Context, reader *audit.Reader) error {
	direct := t.out
	gathered, flush := direct.Gathered()
	t.out = gathered
	defer func() { t.out = direct }()
	return reader.Follow(ctx, func(records []audit.Record) {
		defer flush()
		t.Show(records)
		if time.Since(t.request.end) > requestGap {
			t.SumUp()
		}
	})
}

// Show adds calls to the timeline.
func (t *Timeline) Show(records []audit.Record) {
	for _, record := range records {
		if record.Time.Sub(t.request.end) > requestGap || t.request.calls == 0 {
			t.begin(record.Time)
		}
		t.introduce(record)
		t.request.add(record)
		t.showCall(record)
	}
}

// SumUp closes the request in progress, if there is one.
func (t *Timeline) SumUp() {
	r := t.request
	if r.calls == 0 {
		return
	}
	summary := count(r.calls, "call")
	if r.failed > 0 {
		summary += fmt.Sprintf(", %d failed", r.failed)
	}
	summary += " · " + brief(r.working) + " working"
	if waiting := r.end.Sub(r.start) - r.working; waiting >= time.Second {
		summary += " · " + brief(waiting) + " waiting for the AI"
	}
	t.out.Printf("  %s", t.out.Dim(summary))
	t.request.calls = 0
}

func (t *Timeline) begin(start time.Time) {
	t.SumUp()
	if idle := start.Sub(t.request.end); !t.request.end.IsZero() && idle > requestGap {
		t.out.Printf("\n%s\n", t.out.Dim("idle "+brief(idle)))
	}
	t.request, t.chat = request{start: start, end: start}, ""
}

// introduce prints a heading when the chat or the workspace changes.
func (t *Timeline) introduce(record audit.Record) {
	who := inert.Line(cmp.Or(record.Client, record.Transport))
	chat := record.Caller + "\x00" + who + "\x00"
	if len(record.Actions) > 0 && record.Actions[0].Workspace != "" {
		who += " in " + inert.Line(record.Actions[0].Workspace)
		chat += record.Actions[0].Workspace + "\x00"
	}
	if !strings.HasPrefix(t.chat, chat) {
		t.chat = chat
		t.out.Printf("%s  %s", t.out.Bold(t.out.Fit(who, 14)), t.out.Dim(record.Time.Local().Format("Mon 2 Jan")))
	}
}

func (r *request) add(record audit.Record) {
	r.calls++
	if !record.Success {
		r.failed++
	}
	if record.Time.Before(r.start) {
		r.start = record.Time
	}
	// Calls are logged as they end, so those that overlap this one are the last.
	busy := span{record.Time, record.Time.Add(record.Duration)}
	for n := len(r.recent); n > 0 && r.recent[n-1].end.After(busy.start); n-- {
		last := r.recent[n-1]
		r.working -= last.end.Sub(last.start)
		r.recent = r.recent[:n-1]
		busy.start = slices.MinFunc([]time.Time{busy.start, last.start}, time.Time.Compare)
	}
	r.end = slices.MaxFunc([]time.Time{r.end, busy.end}, time.Time.Compare)
	busy.end = r.end
	r.working += busy.end.Sub(busy.start)
	r.recent = append(r.recent[max(0, len(r.recent)-maxSpans):], busy)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// brief gives a duration to the precision that a person cares about.
func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

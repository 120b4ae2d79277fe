package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"codehands/router/audit"
	"codehands/router/inert"
)

const (
	// quietActions is how many of a call's uneventful actions, such as reads, get a line each.
	quietActions = 4
	worthTiming  = 100 * time.Millisecond
)

// showCall prints a line for each action. The first has the time; the last, how the call ended.
func (t *Timeline) showCall(record audit.Record) {
	actions, hidden := eventful(record.Actions)
	if len(actions) == 0 {
		actions = []audit.Action{{Kind: record.Tool}}
	}
	clock := record.Time.Local().Format(time.TimeOnly)
	explained := false
	for i, action := range actions {
		notes := t.outcome(action)
		if action.Kind == "run-unsandboxed" { // too wide for its column
			action.Kind, notes = "run", append([]string{t.out.Yellow("unsandboxed")}, notes...)
		}
		explained = explained || action.Outcome != "" || action.ExitCode != nil && *action.ExitCode != 0
		if i == len(actions)-1 {
			if !record.Success && !explained {
				notes = append(notes, t.out.Red(inert.Line(cmp.Or(record.Code, "failed"))))
			}
			notes = append(notes, t.ending(record, hidden+record.MoreActions)...)
		}
		head := fmt.Sprintf("  %s  %-6s ", t.out.Dim(clock), inert.Line(action.Kind))
		tail := strings.Join(notes, "  ")
		subject := t.out.Fit(inert.Line(action.Subject), ansi.StringWidth(head+tail)+3)
		t.out.Printf("%s", strings.TrimRight(head+strings.TrimPrefix(subject+"  "+tail, "  "), " "))
		clock = strings.Repeat(" ", len(time.TimeOnly))
	}
}

// eventful keeps every action but the reads beyond the first few.
func eventful(actions []audit.Action) (shown []audit.Action, hidden int) {
	reads := 0
	for _, action := range actions {
		if action.Kind == "read" && action.Outcome == "" {
			if reads++; reads > quietActions {
				continue
			}
		}
		shown = append(shown, action)
	}
	return shown, len(actions) - len(shown)
}

func (t *Timeline) outcome(action audit.Action) (notes []string) {
	if action.Added+action.Removed > 0 {
		notes = append(notes, t.out.Green(fmt.Sprint("+", action.Added))+" "+t.out.Red(fmt.Sprint("-", action.Removed)))
	}
	outcome := inert.Line(action.Outcome)
	switch {
	case action.ExitCode != nil && (outcome == "" || outcome == "succeeded" || outcome == "failed"):
		if *action.ExitCode == 0 {
			return append(notes, t.out.Green("ok"))
		}
		return append(notes, t.out.Red(fmt.Sprint("exit ", *action.ExitCode)))
	case outcome == "":
		return notes
	case outcome == strings.ToLower(outcome): // a job's status, not an error code
		return append(notes, t.out.Yellow(outcome))
	}
	return append(notes, t.out.Red(outcome))
}

func (t *Timeline) ending(record audit.Record, hidden int) (notes []string) {
	if hidden > 0 {
		notes = append(notes, t.out.Dim(fmt.Sprintf("and %d more", hidden)))
	}
	if record.Duration >= worthTiming {
		notes = append(notes, t.out.Dim(brief(record.Duration)))
	}
	if record.Step > 0 {
		notes = append(notes, t.out.Dim(fmt.Sprint("step ", record.Step)))
	}
	return notes
}

package timeline

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/audit"
)

func call(at, took time.Duration, success bool, actions ...audit.Action) audit.Record {
	for i := range actions {
		actions[i].Workspace = "app"
	}
	start := time.Date(2027, 3, 1, 9, 0, 0, 0, time.Local)
	return audit.Record{Time: start.Add(at), Duration: took, Client: "ChatGPT", Tool: "wait", Success: success, Actions: actions}
}

func render(records ...audit.Record) string {
	var text strings.Builder
	shown := New(term.New(&text))
	shown.Show(records)
	shown.SumUp()
	return text.String()
}

func TestRequestsSeparateWorkFromWaitingAndIdleTime(t *testing.T) {
	edit := call(8*time.Second, 0, true, audit.Action{Kind: "write", Subject: "a.go", Added: 3, Removed: 1})
	edit.Step = 7
	refused := call(20*time.Minute, 0, false)
	refused.Code, refused.Client = "INVALID_ARGUMENT", "Claude"
	got := render(
		call(0, 0, true, slices.Repeat([]audit.Action{{Kind: "read", Subject: "a.go"}}, 6)...),
		edit,
		call(16*time.Second, 2*time.Second, true),
		call(15*time.Second, 5*time.Second, false,
			audit.Action{Kind: "run-unsandboxed", Subject: "go vet", ExitCode: new(0)}, audit.Action{Kind: "run", Subject: "go test", ExitCode: new(1)}),
		refused,
	)
	const want = `ChatGPT in app  Mon 1 Mar
  09:00:00  read   a.go
            read   a.go
            read   a.go
            read   a.go  and 2 more
  09:00:08  write  a.go  +3 -1  step 7
  09:00:16  wait   2.0 s
  09:00:15  run    go vet  unsandboxed  ok
            run    go test  exit 1  5.0 s
  4 calls, 1 failed · 5.0 s working · 15.0 s waiting for the AI

idle 19 min 40 s

Claude  Mon 1 Mar
  09:20:00  wait   INVALID_ARGUMENT
  1 call, 1 failed · 1 ms working
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoFieldCanDriveTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\n"
	actions := []audit.Action{{Kind: hostile, Workspace: hostile, Subject: hostile, Outcome: hostile}}
	got := render(audit.Record{Client: hostile, Actions: actions}, audit.Record{Client: hostile, Tool: hostile, Code: hostile})
	if strings.Contains(got, "\x1b") || strings.Count(got, "\n") != 4 {
		t.Errorf("shown as %q", got)
	}
}

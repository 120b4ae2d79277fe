package tools

import (
	"context"
	"strings"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/history"
	"codehands/router/internal/jobs"
	"codehands/router/internal/regex"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const (
	// How long to wait for a pattern or a port, unless the caller says.
	conditionWaitMs = 30_000
	// settle lets the rest of a line or a prompt arrive after what was awaited.
	settle          = 30 * time.Millisecond
	maxPatternBytes = 1000
	longestEcho     = 200
)

// commandInput is what process_run and process_start have in common.
type commandInput struct {
	Command string            `json:"command"`
	Args    []string          `json:"args,omitzero"`
	Shell   *bool             `json:"shell,omitzero"`
	Cwd     string            `json:"cwd,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	Sandbox string            `json:"sandbox,omitzero" enum:"on,off" doc:"off asks the owner"`
}

func (in commandInput) command() (gate.Command, error) {
	command := gate.Command{Cwd: in.Cwd, Env: in.Env, Unsandboxed: in.Sandbox == "off"}
	switch shell := in.Shell == nil && len(in.Args) == 0 || in.Shell != nil && *in.Shell; {
	case !shell:
		command.Argv = append([]string{in.Command}, in.Args...)
	case len(in.Args) > 0:
		return command, fault.New(fault.InvalidArgument, "args cannot be used with shell:true; put the whole line in command, or leave out shell")
	default:
		command.Script = in.Command
	}
	return command, nil
}

// commandSource is the input of a tool that starts a command.
type commandSource interface{ command() (gate.Command, error) }

func locateCommand(ctx context.Context, call *toolkit.Call, in commandSource) (*gate.Workspace, gate.Command, error) {
	command, err := in.command()
	if err != nil {
		return nil, command, err
	}
	workspace, err := call.Workspace(ctx, command.Cwd)
	return workspace, command, err
}

func commandApprovals(ctx context.Context, call *toolkit.Call, in commandSource) []approval.Request {
	workspace, command, err := locateCommand(ctx, call, in)
	if err != nil {
		return nil
	}
	return workspace.CommandApprovals(ctx, command)
}

func startCommand(ctx context.Context, call *toolkit.Call, in commandSource) (*gate.Job, error) {
	workspace, command, err := locateCommand(ctx, call, in)
	if err != nil {
		return nil, err
	}
	return workspace.Start(ctx, command)
}

// patiently bounds a wait by the caller's waitMs, or else the fallback, and by the call's deadline.
func patiently(ctx context.Context, call *toolkit.Call, waitMs *int, fallback int) (context.Context, context.CancelFunc) {
	if waitMs != nil {
		fallback = *waitMs
	}
	return context.WithTimeout(ctx, call.Patience(fallback))
}

// letSettle waits for a pause in the output, but not for long.
func letSettle(ctx context.Context, job *gate.Job, quiet time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, 8*quiet)
	defer cancel()
	job.WaitForQuiet(ctx, quiet)
}

// finish stops waiting for a job. What it changed gets a quarter of the item's part of the response.
func finish(call *toolkit.Call, job *gate.Job) gate.ChangedFiles {
	changed := job.Finish()
	quarter := func(want int) int { return call.Claim(4*want) / 4 }
	shown, rest := window.List(changed.Files, 0, quarter, func(file history.FileChange) int {
		return window.Weight(file.Path) + len(`{"path":"","change":"modified"},`)
	})
	if rest > 0 {
		changed.Files, changed.Total = shown, max(changed.Total, len(changed.Files))
	}
	return changed
}

// outputPattern compiles a caller's pattern for lines of output. It returns nil for none.
func outputPattern(field, pattern string) (*regex.Pattern, error) {
	if pattern == "" {
		return nil, nil //nolint:nilnil // no pattern is no error
	} else if len(pattern) > maxPatternBytes {
		return nil, fault.New(fault.TooLarge, "%s may have %d bytes; use a shorter pattern", field, maxPatternBytes)
	}
	compiled, err := regex.Compile("(?m)", pattern)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s %v", field, err)
	}
	return compiled, nil
}

// jobPage is a job's state with some of its output.
type jobPage struct {
	Chunks        []jobs.Chunk `json:"chunks"`
	NextAfterSeq  int64        `json:"nextAfterSeq" doc:"The afterSeq that reads on"`
	More          bool         `json:"more,omitzero" doc:"Output after nextAfterSeq is already there"`
	Exited        bool         `json:"exited"`
	ExitCode      *int         `json:"exitCode,omitzero"`
	TimedOut      bool         `json:"timedOut,omitzero"`
	Closed        bool         `json:"closed" doc:"The output has ended and this was the last of it"`
	Failure       string       `json:"failure,omitzero" doc:"Why the process was lost"`
	SandboxDenied bool         `json:"sandboxDenied"`
	Hint          string       `json:"hint,omitzero"`
	Notes         []string     `json:"notes,omitempty"`
}

func readPage(ctx context.Context, call *toolkit.Call, job *gate.Job, query jobs.Query) jobPage {
	output := job.Output()
	if query.MaxBytes == 0 {
		query.MaxBytes = toolkit.Window
	}
	searching, cancel := patiently(ctx, call, nil, int(toolkit.Deadline.Milliseconds()))
	defer cancel()
	page := output.Read(searching, query)
	text, weight := joinChunks(page.Chunks)
	if granted := call.Claim(weight); granted < weight {
		query.MaxBytes = max(1, min(query.MaxBytes, len(text)+jobs.ChunkOverhead*len(page.Chunks))*granted/weight)
		page = output.Read(searching, query)
		text, _ = joinChunks(page.Chunks)
	}
	hint := job.Hint(text)
	return jobPage{
		Chunks: page.Chunks, NextAfterSeq: page.NextAfterSeq, More: page.More,
		Exited: page.Ended(), ExitCode: page.ExitCode, TimedOut: page.TimedOut, Closed: page.Closed() && !page.More, Failure: page.Lost,
		SandboxDenied: hint != "", Hint: hint, Notes: job.Notes(),
	}
}

func joinChunks(chunks []jobs.Chunk) (text string, weight int) {
	var joined strings.Builder
	for _, chunk := range chunks {
		joined.WriteString(chunk.Text)
	}
	return joined.String(), window.Weight(joined.String()) + jobs.ChunkOverhead*len(chunks)
}

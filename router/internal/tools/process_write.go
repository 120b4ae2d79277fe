package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/jobs"
	"codehands/router/internal/regex"
	"codehands/router/internal/toolkit"
)

// With no waitFor, an answer is whatever comes within answerWaitMs, up to the next pause.
const (
	answerWaitMs = 2000
	answerPause  = 150 * time.Millisecond
)

// longestTerminalLine is what macOS keeps of a line until it is read. Linux keeps 4,095 bytes.
const longestTerminalLine = 1023

var anyAnswer = sync.OnceValue(func() *regex.Pattern {
	pattern, _ := regex.Compile("", `\S`) // it is valid
	return pattern
})

type processWriteInput struct {
	ProcessID  string `json:"processId"`
	Input      string `json:"input,omitzero"`
	WaitFor    string `json:"waitFor,omitzero" doc:"Regex"`
	WaitMs     *int   `json:"waitMs,omitzero"`
	CloseStdin bool   `json:"closeStdin,omitzero"`
}

type processWriteOutput struct {
	ProcessID string `json:"processId"`
	Status    string `json:"status" doc:"accepted, stdinClosed or unknownProcess"`
	Matched   *bool  `json:"matched,omitzero" doc:"Whether waitFor was seen"`
	jobPage
	gate.ChangedFiles
}

func (in processWriteInput) input() gate.Input {
	return gate.Input{Text: in.Input, Close: in.CloseStdin}
}

func (in processWriteInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	job, err := call.Job(ctx, in.ProcessID)
	if err != nil {
		return nil
	}
	return job.InputApprovals(in.input())
}

func processWrite() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "process_write",
		Title:       "Type into jobs",
		Description: "Sends input to a job (end a line with \\n) and returns the output that follows.",
		OpenWorld:   true,
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in processWriteInput) (out processWriteOutput, err error) {
		pattern, err := outputPattern("waitFor", in.WaitFor)
		if err != nil {
			return out, err
		}
		job, err := call.Job(ctx, in.ProcessID)
		if err != nil {
			return processWriteOutput{Status: "unknownProcess"}, err
		}
		before := job.Output().End()
		if err := job.Write(ctx, in.input()); fault.Is(err, gate.StdinClosed) {
			return processWriteOutput{Status: "stdinClosed"}, err
		} else if err != nil {
			return out, err
		}
		out.Status, out.Matched = "accepted", awaitAnswer(ctx, call, job, in, pattern, before)
		out.ChangedFiles = finish(call, job)
		out.jobPage = readPage(ctx, call, job, jobs.Query{AfterSeq: before, MaxBytes: toolkit.Window / 3})
		out.Notes = append(out.Notes, in.advice(job, out.jobPage)...)
		return out, nil
	})
}

// advice names the two ways in which input goes astray without a word.
func (in processWriteInput) advice(job *gate.Job, answer jobPage) []string {
	isLong := func(line string) bool { return len(line) > longestTerminalLine }
	switch {
	case job.TTY && slices.ContainsFunc(strings.Split(in.Input, "\n"), isLong):
		return []string{"A terminal cuts a line this long unless the program edits lines itself, as shells and REPLs do; send data without tty, or in a file."}
	case !job.TTY && answer.NextAfterSeq == 0 && !answer.Exited && in.WaitMs == nil:
		return []string{"It has printed nothing yet. A REPL may need tty, and a filter closeStdin."}
	}
	return nil
}

func awaitAnswer(ctx context.Context, call *toolkit.Call, job *gate.Job, in processWriteInput, pattern *regex.Pattern, after int64) (matched *bool) {
	if pattern != nil {
		waiting, cancel := patiently(ctx, call, in.WaitMs, conditionWaitMs)
		defer cancel()
		defer letSettle(waiting, job, settle)
		return new(job.Output().WaitFor(waiting, after, pattern, in.Input))
	}
	waiting, cancel := patiently(ctx, call, in.WaitMs, answerWaitMs)
	defer cancel()
	if in.CloseStdin {
		job.WaitForExit(waiting)
	} else {
		job.Output().WaitFor(waiting, after, anyAnswer(), in.Input)
		letSettle(waiting, job, answerPause)
	}
	return nil
}

package tools

import (
	"cmp"
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/jobs"
	"codehands/router/internal/regex"
	"codehands/router/internal/toolkit"
)

const untilExitWaitMs = 45_000

type processReadInput struct {
	ProcessID string `json:"processId"`
	AfterSeq  int64  `json:"afterSeq,omitzero"`
	MaxBytes  int    `json:"maxBytes,omitzero"`
	WaitMs    *int   `json:"waitMs,omitzero"`
	WaitFor   string `json:"waitFor,omitzero" doc:"Regex"`
	UntilExit bool   `json:"untilExit,omitzero"`
	Grep      string `json:"grep,omitzero" doc:"Regex"`
	TailLines int    `json:"tailLines,omitzero"`
}

type processReadOutput struct {
	ProcessID string `json:"processId"`
	Matched   *bool  `json:"matched,omitzero" doc:"Whether waitFor was seen"`
	jobPage
}

func processRead() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "process_read",
		Title:       "Read job output",
		Description: "Reads, searches or waits for a job's output. Pass nextAfterSeq as afterSeq to get only what is new.",
		Effect:      toolkit.Reads,
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in processReadInput) (out processReadOutput, err error) {
		pattern, badPattern := outputPattern("waitFor", in.WaitFor)
		grep, badGrep := outputPattern("grep", in.Grep)
		if err := cmp.Or(badPattern, badGrep); err != nil {
			return out, err
		}
		job, err := call.Job(ctx, in.ProcessID)
		if err != nil {
			return out, err
		}
		out.Matched = awaitOutput(ctx, call, job, in, pattern)
		query := jobs.Query{AfterSeq: in.AfterSeq, MaxBytes: min(in.MaxBytes, toolkit.Window), Grep: grep, TailLines: in.TailLines}
		out.jobPage = readPage(ctx, call, job, query)
		return out, nil
	})
}

func awaitOutput(ctx context.Context, call *toolkit.Call, job *gate.Job, in processReadInput, pattern *regex.Pattern) (matched *bool) {
	fallback := 0
	if in.UntilExit {
		fallback = untilExitWaitMs
	} else if pattern != nil {
		fallback = conditionWaitMs
	}
	waiting, cancel := patiently(ctx, call, in.WaitMs, fallback)
	defer cancel()
	switch {
	case pattern != nil:
		matched = new(job.Output().WaitFor(waiting, in.AfterSeq, pattern, ""))
		letSettle(waiting, job, settle)
	case in.UntilExit:
		job.WaitForExit(waiting)
	case waiting.Err() == nil:
		job.Output().WaitForOutput(waiting, in.AfterSeq)
		letSettle(waiting, job, settle)
	}
	return matched
}

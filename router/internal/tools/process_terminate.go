package tools

import (
	"context"

	"codehands/router/internal/toolkit"
)

type terminateInput struct {
	ProcessID string `json:"processId"`
}

type terminateOutput struct {
	ProcessID  string `json:"processId"`
	WasRunning bool   `json:"wasRunning"`
}

func processTerminate() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "process_terminate",
		Title:       "End jobs",
		Description: "Kills a job and everything it started.",
		Idempotent:  true,
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in terminateInput) (out terminateOutput, err error) {
		job, err := call.Job(ctx, in.ProcessID)
		if err == nil {
			out.WasRunning, err = job.Terminate(ctx)
		}
		return out, err
	})
}

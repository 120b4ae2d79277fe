package tools

import (
	"context"

	"codehands/router/internal/toolkit"
)

type signalInput struct {
	ProcessID string `json:"processId"`
	Signal    string `json:"signal" default:"interrupt" enum:"interrupt"`
}

type signalOutput struct {
	ProcessID  string `json:"processId"`
	SignalSent bool   `json:"signalSent" doc:"False if it had already ended"`
}

func processSignal() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "process_signal",
		Title:       "Interrupt jobs",
		Description: "Sends Ctrl-C to a job.",
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in signalInput) (out signalOutput, err error) {
		job, err := call.Job(ctx, in.ProcessID)
		if err == nil {
			out.SignalSent, err = job.Interrupt(ctx)
		}
		return out, err
	})
}

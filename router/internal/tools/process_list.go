package tools

import (
	"context"
	"slices"
	"time"

	"codehands/router/internal/jobs"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type processListInput struct {
	Offset int `json:"offset,omitzero"`
}

type processEntry struct {
	ProcessID string `json:"processId"`
	Command   string `json:"command"`
	StartedAt string `json:"startedAt"`
	Status    string `json:"status" doc:"running, exited or lost"`
	ExitCode  *int   `json:"exitCode,omitzero"`
	TTY       bool   `json:"tty"`
	Workspace string `json:"workspace"`
}

type processListOutput struct {
	Processes  []processEntry `json:"processes" doc:"Running ones first, then the newest"`
	Total      int            `json:"total"`
	NextOffset int            `json:"nextOffset,omitzero"`
}

func processList() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "process_list",
		Title:       "List jobs",
		Description: "Lists the running and recent commands of all chats.",
		Effect:      toolkit.Reads,
		NoWorkspace: true,
	}, func(_ context.Context, call *toolkit.Call, in processListInput) (out processListOutput, err error) {
		var running, ended []processEntry
		for _, job := range slices.Backward(call.Jobs()) {
			if entry := describeJob(job); entry.Status == string(jobs.Running) {
				running = append(running, entry)
			} else {
				ended = append(ended, entry)
			}
		}
		all := slices.Concat(running, ended)
		claim := func(want int) int { return call.Claim(min(want, toolkit.Window/4)) }
		out.Processes, out.NextOffset = window.List(all, in.Offset, claim, func(entry processEntry) int {
			return window.Weight(entry.Command+entry.Workspace) + 140
		})
		out.Total = len(all)
		return out, nil
	})
}

func describeJob(job *jobs.Job) processEntry {
	state := job.State()
	status := string(state.Status())
	if !state.Closed() { // with an exit code, it left something running in the background
		status = string(jobs.Running)
	} else if state.ExitCode != nil {
		status = "exited"
	}
	return processEntry{job.ID, job.Command, job.StartedAt.UTC().Format(time.RFC3339), status, state.ExitCode, job.TTY, job.Workspace}
}

package tools

import (
	"context"

	"codehands/router/internal/gate"
	"codehands/router/internal/history"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const (
	filesPerListedStep = 10
	filesOfOneStep     = 200
	maxOtherCalls      = 10
	stepDiffChars      = 20_000
)

type historyListInput struct {
	Limit  int `json:"limit" default:"20" min:"1" max:"1000"`
	Step   int `json:"step,omitzero"`
	Offset int `json:"offset,omitzero"`
}

type historyListOutput struct {
	Steps      []history.Summary `json:"steps" doc:"Newest first"`
	OtherCalls []gate.OtherCall  `json:"otherCalls,omitempty" doc:"Recent calls that changed no file, newest first"`
	Diff       string            `json:"diff,omitzero"`
	NextOffset int               `json:"nextOffset,omitzero" doc:"Pass as offset for older steps, or for the rest of the diff"`
}

func historyList() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "history_list",
		Title:       "List steps",
		Description: "Lists recent changes as numbered steps, and other calls. With step, gives its diff.",
		Effect:      toolkit.Reads,
	}, func(ctx context.Context, call *toolkit.Call, in historyListInput) (out historyListOutput, err error) {
		workspace, err := call.Workspace(ctx, "")
		if err != nil {
			return out, err
		}
		if in.Step != 0 {
			return oneStep(ctx, call, workspace, in)
		}
		return recentSteps(ctx, call, workspace, in)
	})
}

func recentSteps(ctx context.Context, call *toolkit.Call, workspace *gate.Workspace, in historyListInput) (out historyListOutput, err error) {
	steps, err := workspace.Steps(ctx, in.Offset+in.Limit+1, filesPerListedStep)
	if err != nil {
		return out, err
	}
	asked, _ := history.Cut(steps, in.Offset+in.Limit)
	out.Steps, out.NextOffset = window.List(asked, in.Offset, call.Claim, func(step history.Summary) int {
		return 120 + window.Weight(step.Summary) + weighFiles(step.Files)
	})
	if out.NextOffset == 0 && len(steps) > len(asked) {
		out.NextOffset = len(asked)
	}
	if in.Offset == 0 {
		out.OtherCalls, err = workspace.OtherCalls(min(in.Limit, maxOtherCalls))
	}
	return out, err
}

func oneStep(ctx context.Context, call *toolkit.Call, workspace *gate.Workspace, in historyListInput) (historyListOutput, error) {
	room := call.Claim(2 * stepDiffChars)
	page, err := workspace.StepDiff(ctx, in.Step, in.Offset, max(room/2, 100))
	if err != nil {
		return historyListOutput{}, err
	}
	limit := min(filesOfOneStep, len(page.Step.Files))
	for limit > 1 && weighFiles(page.Step.Files[:limit]) > room/2 {
		limit /= 2
	}
	page.Step.Files, page.Step.FilesTotal = history.Cut(page.Step.Files, limit)
	return historyListOutput{Steps: []history.Summary{page.Step}, Diff: page.Diff, NextOffset: page.Next}, nil
}

func weighFiles(files []history.FileChange) (weight int) {
	for _, file := range files {
		weight += 32 + window.Weight(file.Path)
	}
	return weight
}

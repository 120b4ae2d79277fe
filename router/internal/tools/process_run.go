package tools

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/policy/hint"
	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/jobs"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type runInput struct {
	commandInput
	Stdin          string `json:"stdin,omitzero"`
	TimeoutMs      int    `json:"timeoutMs,omitzero" doc:"Kills it"`
	WaitMs         int    `json:"waitMs" default:"45000"`
	MaxStdoutChars int    `json:"maxStdoutChars" default:"20000"`
	MaxStderrChars int    `json:"maxStderrChars" default:"10000"`
}

type runOutput struct {
	Command         string   `json:"command" doc:"Its start"`
	Cwd             string   `json:"cwd"`
	Status          string   `json:"status" doc:"succeeded, failed, timed_out, running or skipped"`
	ExitCode        *int     `json:"exitCode,omitzero"`
	TimedOut        bool     `json:"timedOut"`
	DurationMs      int64    `json:"durationMs"`
	Stdout          string   `json:"stdout" doc:"Its start and end, if it is long"`
	Stderr          string   `json:"stderr"`
	StdoutTruncated bool     `json:"stdoutTruncated"`
	StderrTruncated bool     `json:"stderrTruncated"`
	Highlights      []string `json:"highlights,omitempty" doc:"Error-like lines among those left out"`
	ProcessID       string   `json:"processId,omitzero" doc:"Given when process_read has more"`
	NextAfterSeq    *int64   `json:"nextAfterSeq,omitzero" doc:"Where a running command goes on, or a finished one was cut"`
	Hint            string   `json:"hint,omitzero" doc:"The way past the sandbox, if that was probably the cause"`
	Notes           []string `json:"notes,omitempty"`
	gate.ChangedFiles
}

func (out runOutput) Succeeded() bool { return out.Status == string(jobs.Succeeded) }

func (in runInput) command() (gate.Command, error) {
	command, err := in.commandInput.command()
	command.Stdin, command.Timeout = in.Stdin, milliseconds(in.TimeoutMs)
	return command, err
}

func milliseconds(ms int) time.Duration {
	return min(time.Duration(ms), math.MaxInt64/time.Millisecond) * time.Millisecond
}

func (in runInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	return commandApprovals(ctx, call, in)
}

func processRun() *toolkit.Tool {
	return toolkit.Sequence(toolkit.Spec{
		Name:        "process_run",
		Title:       "Run commands",
		Description: "Runs shell commands in the sandbox, in order until one fails. After waitMs one carries on as a job.",
		OpenWorld:   true,
	}, runCommand)
}

func runCommand(ctx context.Context, call *toolkit.Call, in runInput) (runOutput, error) {
	out := runOutput{Command: patchhelper.Clip(in.Command, 0, longestEcho)}
	job, err := startCommand(ctx, call, in)
	if err != nil {
		return out, err
	}
	waiting, cancel := patiently(ctx, call, nil, in.WaitMs)
	defer cancel()
	job.WaitForExit(waiting)
	summary := summarise(call, job, in)
	out.ChangedFiles = finish(call, job)

	out.Cwd, out.Status, out.ExitCode, out.TimedOut = job.Cwd(), string(summary.Status()), summary.ExitCode, summary.TimedOut
	out.DurationMs = cmp.Or(summary.EndedAt, time.Now()).Sub(job.StartedAt).Milliseconds()
	out.Stdout, out.StdoutTruncated = summary.Text[jobs.Stdout], summary.Truncated[jobs.Stdout]
	out.Stderr, out.StderrTruncated = summary.Text[jobs.Stderr], summary.Truncated[jobs.Stderr]
	out.Highlights, out.Notes = summary.Highlights, job.Notes()
	if summary.Status() == jobs.Failed && hint.WantsInput(out.Stderr) {
		out.Notes = append(out.Notes, "It seems to want an answer or a terminal; pass a flag or stdin, or use process_start with tty.")
	}
	out.Hint = job.Hint(out.Stderr + "\n" + out.Stdout + "\n" + strings.Join(out.Highlights, "\n"))
	if summary.Closed() && summary.Lost == "" && !out.StdoutTruncated && !out.StderrTruncated {
		job.Release()
		return out, nil
	}
	job.Keep()
	if out.ProcessID, out.NextAfterSeq = job.ID, &summary.CutSeq; !summary.Closed() {
		out.NextAfterSeq = &summary.EndSeq
	}
	switch {
	case summary.Lost != "":
		out.Status = string(jobs.Failed)
		return out, fault.New(fault.ExecutorRestarted, "the command's end is unknown: %s", summary.Lost)
	case !summary.Ended():
		out.Notes = append(out.Notes, "It is still running; call process_read with untilExit and this nextAfterSeq.")
	case !summary.Closed():
		out.Notes = append(out.Notes, "It left something running in the background; process_terminate ends that.")
	}
	return out, nil
}

// summarise fits the output to the caller's limits, and then to the response.
func summarise(call *toolkit.Call, job *gate.Job, in runInput) jobs.Summary {
	output := job.Output()
	stdoutLimit, stderrLimit := min(in.MaxStdoutChars, toolkit.Window), min(in.MaxStderrChars, toolkit.Window)
	summary := output.Summarise(stdoutLimit, stderrLimit)
	stdout, stderr := summary.Text[jobs.Stdout], summary.Text[jobs.Stderr]
	stdoutWeight, stderrWeight := window.Weight(stdout), window.Weight(stderr)
	highlights := window.Weight(strings.Join(summary.Highlights, `","`))
	room := call.Claim(stdoutWeight+stderrWeight+highlights) - highlights
	if room >= stdoutWeight+stderrWeight {
		return summary
	}
	room = max(room, (room+highlights)/2)
	stderrRoom := min(stderrWeight, max(room/2, room-stdoutWeight))
	shrink := func(limit int, text string, weight, room int) int {
		if weight <= room {
			return limit
		}
		return min(limit, utf8.RuneCountInString(text)) * room / weight
	}
	return output.Summarise(shrink(stdoutLimit, stdout, stdoutWeight, room-stderrRoom), shrink(stderrLimit, stderr, stderrWeight, stderrRoom))
}

package tools

import (
	"context"
	"slices"
	"time"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/jobs"
	"codehands/router/internal/regex"
	"codehands/router/internal/toolkit"
)

// firstWords is how long a start with nothing to wait for listens for a prompt or an early failure.
const firstWords = 500 * time.Millisecond

type startInput struct {
	commandInput
	TTY         bool   `json:"tty,omitzero"`
	WaitFor     string `json:"waitFor,omitzero" doc:"Regex"`
	WaitForPort int    `json:"waitForPort,omitzero" max:"65535"`
	WaitMs      *int   `json:"waitMs,omitzero"`
	Ports       []int  `json:"ports,omitzero" max:"16" doc:"Opened to the owner's browser"`
}

type startOutput struct {
	Command   string `json:"command" doc:"Its start"`
	Cwd       string `json:"cwd"`
	ProcessID string `json:"processId"`
	Started   bool   `json:"started"`
	Ready     *bool  `json:"ready,omitzero" doc:"Whether waitFor and waitForPort came true within waitMs (30000)"`
	jobPage
	gate.ChangedFiles
}

func (in startInput) command() (gate.Command, error) {
	command, err := in.commandInput.command()
	command.Interactive, command.TTY, command.Ports, command.AwaitedPort = true, in.TTY, in.Ports, in.WaitForPort
	if slices.ContainsFunc(in.Ports, func(port int) bool { return port < 1 || port > 65535 }) {
		return command, fault.New(fault.InvalidArgument, "ports go from 1 to 65535; give those that the command listens on")
	}
	return command, err
}

func (in startInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	return commandApprovals(ctx, call, in)
}

func processStart() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "process_start",
		Title:       "Start jobs",
		Description: "Starts a server, watcher or REPL (with tty) and returns its first output, or waits until it is ready.",
		OpenWorld:   true,
	}, func(ctx context.Context, call *toolkit.Call, in startInput) (startOutput, error) {
		out := startOutput{Command: patchhelper.Clip(in.Command, 0, longestEcho)}
		pattern, err := outputPattern("waitFor", in.WaitFor)
		if err != nil {
			return out, err
		}
		job, err := startCommand(ctx, call, in)
		if err != nil {
			return out, err
		}
		job.Keep()
		out.Cwd, out.ProcessID, out.Started = job.Cwd(), job.ID, true
		out.Ready = awaitStart(ctx, call, job, in, pattern)
		out.ChangedFiles = finish(call, job)
		out.jobPage = readPage(ctx, call, job, jobs.Query{MaxBytes: toolkit.Window / 3})
		if job.PortWasInUse() && !*out.Ready {
			out.Notes = append(out.Notes, "The port was already in use before this started. Use that server, or end it first; process_list shows the jobs.")
		}
		return out, nil
	})
}

func awaitStart(ctx context.Context, call *toolkit.Call, job *gate.Job, in startInput, pattern *regex.Pattern) (ready *bool) {
	waiting, cancel := patiently(ctx, call, in.WaitMs, conditionWaitMs)
	defer cancel()
	switch {
	case pattern != nil || in.WaitForPort != 0:
		matched := pattern == nil || job.Output().WaitFor(waiting, 0, pattern, "")
		ready = new(matched && (in.WaitForPort == 0 || job.WaitForPort(waiting)))
		letSettle(waiting, job, settle)
	case in.WaitMs != nil:
		job.WaitForExit(waiting)
	default:
		briefly, cancel := context.WithTimeout(waiting, firstWords)
		defer cancel()
		job.Output().WaitForOutput(briefly, 0)
		letSettle(briefly, job, 4*settle)
	}
	return ready
}

package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/inert"
	"codehands/router/state"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show whether CodeHands is running, where, and on which workspaces",
		Long:  "Show whether CodeHands is running, where, and on which workspaces. It exits with 1 if it is not running.",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			out := term.New(cmd.OutOrStdout())
			status, err := askCore(cmd.Context(), dir, control.GetStatus, control.None{})
			switch {
			case asJSON && (err == nil || errors.Is(err, control.ErrNotRunning)):
				answer := struct {
					Running bool `json:"running"`
					*control.Status
				}{Running: err == nil}
				if answer.Running {
					answer.Status = &status
				}
				return errors.Join(err, out.JSON(answer))
			case err != nil:
				return err
			}
			printStatus(out, status)
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printStatus(out *term.Output, status control.Status) {
	out.Printf("CodeHands %s is running (process %d, up %s).", status.Version, status.PID, time.Since(status.Started).Round(time.Second))
	if status.OnDemand {
		out.Printf("It was started on demand, and exits once it has no clients and no jobs.")
	}
	rows := statusRows(out, status)
	if status.Adapters > 0 {
		rows = append(rows, []string{"  stdio", fmt.Sprintf("%d connected", status.Adapters)})
	}
	if status.Busy {
		rows = append(rows, []string{"  Jobs", "running"})
	}
	out.Table(rows)
	printProblems(out, status.Problems...)
}

func statusRows(out *term.Output, status control.Status) [][]string {
	rows := [][]string{{"  Local", out.Cyan(status.URL)}}
	if status.PublicURL != "" {
		rows = append(rows, []string{"  Public", out.Cyan(status.PublicURL)})
	}
	if len(status.Workspaces) == 0 {
		return append(rows, []string{"  Workspaces", out.Yellow("none yet; approve a folder with `codehands add DIR`")})
	}
	label := "  Workspaces"
	for _, workspace := range status.Workspaces {
		place := config.Workspace{Machine: workspace.Machine, Path: workspace.Path}.Location()
		if workspace.ReadOnly {
			place += " (read-only)"
		}
		rows, label = append(rows, []string{label, inert.Line(place)}), ""
	}
	return rows
}

func printProblems(out *term.Output, problems ...string) {
	for _, problem := range problems {
		out.Printf("%s %s", out.Yellow("Warning:"), inert.Text(problem))
	}
}

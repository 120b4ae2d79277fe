package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/doctor"
	"codehands/cmd/codehands/internal/term"
	"codehands/router/inert"
	"codehands/router/state"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try each hop from client to sandbox, and name the fix for what fails",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			findings := doctor.Examine(cmd.Context(), dir, cmd.ErrOrStderr())
			if out := term.New(cmd.OutOrStdout()); !asJSON {
				showFindings(out, findings)
			} else if err := out.JSON(findings); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Fault }) {
				return errors.New("mend each fault above, then run `codehands doctor` again")
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print an array of findings")
	return command
}

func showFindings(out *term.Output, findings []doctor.Finding) {
	colours := map[doctor.Status]func(string) string{doctor.OK: out.Green, doctor.Warning: out.Yellow, doctor.Fault: out.Red}
	var rows [][]string
	for _, finding := range findings {
		status, check := colours[finding.Status](string(finding.Status)), out.Bold(inert.Line(finding.Check))
		for line := range strings.SplitSeq(finding.Detail, "\n") {
			rows = append(rows, []string{status, check, inert.Line(line)})
			status, check = "", ""
		}
	}
	out.Table(rows)
}

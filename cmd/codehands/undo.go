package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"codehands/router/control"
	"codehands/router/inert"
)

func undoCommand() *cobra.Command {
	var through, dryRun bool
	command := withSteps(&cobra.Command{
		Use:     "undo [STEP]",
		Short:   "Take back a step's changes to files, the newest step's by default",
		Long:    "Takes back a step's changes to files, the newest step's by default. A file that has changed since is left alone.\nThe undo is a step too, so it can be undone by its number.",
		Example: "  codehands undo\n  codehands undo 12 --dry-run\n  codehands undo 12 --through",
	}, func(cmd *cobra.Command, s stepSession) error {
		if through && s.step == 0 {
			return errors.New("--through needs the first step to undo, as in `codehands undo 12 --through`")
		}
		result, err := control.Undo.Call(cmd.Context(), s.core, control.UndoRequest{Place: s.place, Step: s.step, Through: through, DryRun: dryRun})
		if err != nil {
			return err
		}
		if s.asJSON {
			err = s.out.JSON(result)
		} else {
			s.printUndo(result, dryRun)
		}
		if len(result.Undone) == 0 && !dryRun {
			return errors.New("the step was not undone; see the files that were left alone")
		}
		return err
	})
	command.Flags().BoolVar(&through, "through", false, "also undo every later step, except unattributed ones")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be done")
	return command
}

func (s stepSession) printUndo(result control.UndoResult, dryRun bool) {
	if count := len(result.Undone); count > 0 {
		verb, steps := "Undid", fmt.Sprint("step ", result.Undone[0])
		if dryRun {
			verb = "Would undo"
		}
		if count > 1 {
			steps = fmt.Sprintf("steps %d to %d", result.Undone[0], result.Undone[count-1])
		}
		s.out.Printf("%s %s in %s", verb, s.out.Bold(steps), inert.Line(result.Workspace))
	}
	s.printFiles(result.Restored)
	s.printSkipped("Left alone:", result.Conflicts)
	s.printSkipped("Not covered:", result.NotCovered)
	if len(result.Unattributed) > 0 {
		s.out.Printf("Later unattributed steps may be your own work, so they stand: %s", strings.Trim(fmt.Sprint(result.Unattributed), "[]"))
	}
	if result.Note != "" {
		s.out.Printf("%s", s.out.Dim(result.Note))
	}
	if result.Step != 0 && len(result.Restored) > 0 {
		s.out.Printf("To get the changes back: codehands undo %d", result.Step)
	}
}

func (s stepSession) printSkipped(heading string, skipped []control.Skipped) {
	if len(skipped) > 0 {
		s.out.Printf("%s", s.out.Yellow(heading))
	}
	for _, one := range skipped {
		s.out.Printf("    %s: %s", inert.Line(one.Path), inert.Line(one.Reason))
	}
}

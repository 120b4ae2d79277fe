package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"codehands/router/control"
	"codehands/router/inert"
)

// diffLinesPerStep is how much of each step's diff the list shows.
const diffLinesPerStep = 40

func historyCommand() *cobra.Command {
	var limit int
	var brief bool
	command := withSteps(&cobra.Command{
		Use:     "history [STEP]",
		Short:   "Show the latest steps with their diffs, or one step in full",
		Example: "  codehands history\n  codehands history --brief -n 50\n  codehands history 12",
	}, func(cmd *cobra.Command, s stepSession) error {
		if limit < 1 {
			return errors.New("--limit is how many steps to show; give 1 or more")
		}
		if s.step != 0 {
			return s.showStep(cmd.Context())
		}
		return s.showSteps(cmd.Context(), limit, brief)
	})
	command.Flags().IntVarP(&limit, "limit", "n", 10, "how many steps to show")
	command.Flags().BoolVar(&brief, "brief", false, "leave out the diffs")
	return command
}

// showSteps ends with the newest, which is then next to the prompt.
func (s stepSession) showSteps(ctx context.Context, limit int, brief bool) error {
	page, err := control.History.Call(ctx, s.core, control.HistoryQuery{Place: s.place, Limit: limit})
	switch {
	case err != nil:
		return err
	case s.asJSON:
		return s.out.JSON(page.Steps)
	case len(page.Steps) == 0:
		s.out.Printf("Nothing has been changed in %s yet.", inert.Line(page.Workspace))
		return nil
	}
	s.out.Printf("%s", s.out.Dim(inert.Line(page.Workspace)))
	for _, step := range slices.Backward(page.Steps) {
		s.out.Printf("")
		s.printHeading(step)
		if brief {
			continue
		}
		one, err := control.History.Call(ctx, s.core, control.HistoryQuery{Place: s.place, Step: step.Step})
		if err != nil {
			return err
		}
		lines := slices.Collect(strings.Lines(one.Diff))
		s.printDiff(strings.Join(lines[:min(len(lines), diffLinesPerStep)], ""))
		if len(lines) > diffLinesPerStep || one.Next != 0 {
			s.out.Printf("%s", s.out.Dim(fmt.Sprintf("… `codehands history %d` shows the rest", step.Step)))
		}
	}
	return nil
}

func (s stepSession) showStep(ctx context.Context) error {
	var whole struct {
		control.StepSummary
		Diff string `json:"diff"`
	}
	for query := (control.HistoryQuery{Place: s.place, Step: s.step}); ; {
		page, err := control.History.Call(ctx, s.core, query)
		if err != nil {
			return err
		}
		if s.asJSON {
			whole.StepSummary, whole.Diff = page.Steps[0], whole.Diff+page.Diff
		} else {
			if query.Offset == 0 {
				s.printHeading(page.Steps[0])
			}
			s.printDiff(page.Diff)
		}
		if query.Offset = page.Next; page.Next == 0 {
			break
		}
	}
	if s.asJSON {
		return s.out.JSON(whole)
	}
	return nil
}

func (s stepSession) printHeading(step control.StepSummary) {
	var remarks []string
	for remark, applies := range map[string]bool{"undone": step.Undone, "interrupted": step.Interrupted, "overlapped another command": step.Overlapped} {
		if applies {
			remarks = append(remarks, "  "+s.out.Yellow("["+remark+"]"))
		}
	}
	slices.Sort(remarks)
	when, _ := time.Parse(time.RFC3339, step.Time) // the core wrote it
	s.out.Printf("%s  %s  %s  %s%s", s.out.Bold(fmt.Sprint("step ", step.Step)), s.out.Dim(when.Local().Format("Jan 2 15:04:05")),
		s.out.Cyan(inert.Line(step.Tool)), inert.Line(step.Summary), strings.Join(remarks, ""))
	s.printFiles(step.Files)
	if step.FilesTotal > 0 {
		s.out.Printf("    … and %d more", step.FilesTotal-len(step.Files))
	}
}

func (s stepSession) printDiff(diff string) {
	for line := range strings.Lines(diff) {
		line = inert.Text(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			line = s.out.Bold(line)
		case strings.HasPrefix(line, "@@"):
			line = s.out.Cyan(line)
		case strings.HasPrefix(line, "+"):
			line = s.out.Green(line)
		case strings.HasPrefix(line, "-"):
			line = s.out.Red(line)
		}
		s.out.Printf("%s", line)
	}
}

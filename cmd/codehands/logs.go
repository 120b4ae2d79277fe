package main

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/cmd/codehands/internal/timeline"
	"codehands/router/audit"
	"codehands/router/state"
)

func logsCommand() *cobra.Command {
	var follow, asJSON bool
	var count int
	command := &cobra.Command{
		Use:   "logs",
		Short: "Show the timeline of recent calls",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			if count < 0 {
				return errors.New("--calls cannot be negative")
			}
			records, reader, err := audit.Tail(dir, count)
			if err != nil {
				return err
			}
			out := term.New(cmd.OutOrStdout())
			switch {
			case asJSON && follow:
				show := func(records []audit.Record) {
					for _, record := range records {
						_ = json.NewEncoder(out).Encode(record)
					}
				}
				show(records)
				return reader.Follow(cmd.Context(), show)
			case asJSON:
				return out.JSON(append([]audit.Record{}, records...))
			case len(records) == 0 && count > 0:
				out.Printf("No calls yet.")
			}
			shown := timeline.New(out)
			defer shown.SumUp()
			shown.Show(records)
			if follow {
				return shown.Follow(cmd.Context(), reader)
			}
			return nil
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing calls as they are made")
	command.Flags().IntVarP(&count, "calls", "n", 100, "how many past calls to show")
	command.Flags().BoolVar(&asJSON, "json", false, "print an array of records, or with -f one record a line")
	return command
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/state"
)

// listingCommand prints what list returns, as text or with --json.
func listingCommand[T any](name, short string, list func(*cobra.Command, state.Dir) ([]T, error), show func(*term.Output, []T)) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			items, err := list(cmd, dir)
			if err != nil {
				return err
			}
			out := term.New(cmd.OutOrStdout())
			if asJSON {
				return out.JSON(items)
			}
			show(out, items)
			return nil
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return command
}

// oneID requires exactly one argument, and names the command that lists the choices.
func oneID(listedBy string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one id; `codehands %s` lists them", listedBy)
		}
		return nil
	}
}

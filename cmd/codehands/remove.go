package main

import (
	"errors"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/config"
	"codehands/router/state"
)

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove DIR|NAME",
		Short: "Withdraw a workspace; its files are not touched",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one workspace; `codehands config --show` lists them")
			}
			return nil
		},
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			if err := config.Remove(dir, args[0]); err != nil {
				return err
			}
			return showWorkspaces(term.New(cmd.OutOrStdout()), dir)
		}),
	}
}

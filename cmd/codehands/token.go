package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"codehands/router/auth"
	"codehands/router/state"
)

func tokenCommand() *cobra.Command {
	var rotate bool
	command := &cobra.Command{
		Use:   "token",
		Short: "Print the bearer token for local HTTP clients",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			store := auth.NewStore(dir)
			get := store.Token
			if rotate {
				get = store.RotateToken
			}
			token, err := get()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		}),
	}
	command.Flags().BoolVar(&rotate, "rotate", false, "replace the token; the old one stops working at once")
	return command
}

package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"codehands/router"
	"codehands/router/control"
	"codehands/router/state"
)

// coreCommand is what control.Ensure runs in the background.
func coreCommand() *cobra.Command {
	return &cobra.Command{
		Use:    control.CoreCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			if _, err := initialise(dir, nil); err != nil {
				return err
			}
			core, err := router.Open(router.Options{State: dir, Version: version(), OnDemand: true, Log: cmd.ErrOrStderr()})
			if errors.Is(err, control.ErrRunning) {
				return nil
			} else if err != nil {
				return err
			}
			return core.Serve(cmd.Context())
		}),
	}
}

// insideCommand is what the core runs inside a sandbox, beside a command.
func insideCommand() *cobra.Command {
	return &cobra.Command{
		Use:                router.InsideCommand,
		Hidden:             true,
		DisableFlagParsing: true,
		Run:                func(_ *cobra.Command, args []string) { os.Exit(router.RunInside(args)) },
	}
}

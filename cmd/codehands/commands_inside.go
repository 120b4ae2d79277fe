package main

import (
	"os"

	"github.com/spf13/cobra"

	"codehands/router"
)

// insideCommands are hidden, and run by CodeHands itself inside a sandbox.
func insideCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:                router.InsideCommand,
		Hidden:             true,
		DisableFlagParsing: true,
		Run:                func(_ *cobra.Command, args []string) { os.Exit(router.RunInside(args)) },
	}}
}

package main

import "github.com/spf13/cobra"

// insideCommands are hidden, and run by CodeHands itself inside a sandbox.
func insideCommands() []*cobra.Command {
	return nil
}

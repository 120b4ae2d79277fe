package main

import "github.com/spf13/cobra"

// historyCommands show and undo steps.
func historyCommands() []*cobra.Command {
	return nil
}

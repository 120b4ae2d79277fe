package main

import "github.com/spf13/cobra"

// accessCommands manage credentials and approvals.
func accessCommands() []*cobra.Command {
	return nil
}

package main

import "github.com/spf13/cobra"

// setupCommands configure CodeHands and look into it.
func setupCommands() []*cobra.Command {
	return []*cobra.Command{addCommand(), removeCommand(), configCommand(), connectCommand(), serviceCommand(), doctorCommand(), logsCommand()}
}

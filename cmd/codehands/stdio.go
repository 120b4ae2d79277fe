package main

import (
	"github.com/spf13/cobra"

	"codehands/router/state"
	"codehands/stdioadapter"
)

func stdioCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stdio [DIR...]",
		Short: "Speak MCP on stdin and stdout, for Claude Desktop and the like",
		Long: "Speak MCP on stdin and stdout, for Claude Desktop and the like. DIRs are workspaces while it runs.\n" +
			"It relays to the running CodeHands. If there is none it starts one, which exits once it has no clients and no jobs.",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, typed []string) error {
			folders, err := absoluteFolders(typed)
			if err != nil {
				return err
			}
			in, out, restore := stdioadapter.Streams()
			defer restore()
			return stdioadapter.Relay(cmd.Context(), dir, folders, in, out)
		}),
	}
}

package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/auth"
	"codehands/router/inert"
	"codehands/router/state"
)

func clientsCommand() *cobra.Command {
	command := listingCommand("clients", "List the connectors that have signed in",
		func(_ *cobra.Command, dir state.Dir) ([]auth.Client, error) { return auth.NewStore(dir).Clients() }, printClients)
	command.AddCommand(&cobra.Command{
		Use:   "revoke ID",
		Short: "End a connector's access at once",
		Args:  oneID("clients"),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			revoked, err := auth.NewStore(dir).Revoke(args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s (%s).\n", inert.Exact(revoked.Name), revoked.Origin)
			}
			return err
		}),
	})
	return command
}

func printClients(out *term.Output, clients []auth.Client) {
	if len(clients) == 0 {
		fmt.Fprintln(out, "No connector has signed in. See `codehands connect chatgpt` or `codehands connect claude`.")
		return
	}
	const minute = "2006-01-02 15:04"
	rows := [][]string{{"ID", "NAME", "ORIGIN", "ACCESS", "APPROVED", "LAST HEARD"}}
	for _, client := range clients {
		access, heard := "full", "never"
		if client.ReadOnly {
			access = "read-only"
		}
		if !client.LastHeard.IsZero() {
			heard = client.LastHeard.In(time.Local).Format(minute)
		}
		rows = append(rows, []string{client.ID, inert.Exact(client.Name), client.Origin, access, client.Approved.In(time.Local).Format(minute), heard})
	}
	out.Table(rows)
}

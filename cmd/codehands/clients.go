package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"codehands/router/approval"
	"codehands/router/auth"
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
				fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s (%s).\n", approval.Visible(revoked.Name), revoked.Origin)
			}
			return err
		}),
	})
	return command
}

func printClients(out io.Writer, clients []auth.Client) {
	if len(clients) == 0 {
		fmt.Fprintln(out, "No connector has signed in. See `codehands connect chatgpt` or `codehands connect claude`.")
		return
	}
	const minute = "2006-01-02 15:04"
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tORIGIN\tACCESS\tAPPROVED\tLAST HEARD")
	for _, client := range clients {
		access, heard := "full", "never"
		if client.ReadOnly {
			access = "read-only"
		}
		if !client.LastHeard.IsZero() {
			heard = client.LastHeard.In(time.Local).Format(minute)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			client.ID, approval.Visible(client.Name), client.Origin, access, client.Approved.In(time.Local).Format(minute), heard)
	}
	_ = table.Flush()
}

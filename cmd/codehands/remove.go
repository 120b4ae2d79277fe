package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/inert"
	"codehands/router/state"
)

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove DIR|NAME",
		Short: "Withdraw a workspace; its files are not touched",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one workspace; `codehands config --show` lists them")
			}
			return nil
		},
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			out := term.New(cmd.OutOrStdout())
			defer showLentFolders(cmd.Context(), out, dir)
			if err := config.Remove(dir, args[0]); err != nil {
				return err
			}
			return showWorkspaces(out, dir)
		}),
	}
}

// showLentFolders names the workspaces that editing the config cannot withdraw.
func showLentFolders(ctx context.Context, out *term.Output, dir state.Dir) {
	store, invalid := config.Open(dir)
	status, notRunning := askCore(ctx, dir, control.GetStatus, control.None{})
	if invalid != nil || notRunning != nil {
		return
	}
	for _, served := range status.Workspaces {
		if !slices.ContainsFunc(store.Current().Workspaces, func(w config.Workspace) bool { return w.Path == served.Path }) {
			printProblems(out, inert.Line(served.Path)+" stays approved until the `codehands start` or `stdio` that names it ends")
		}
	}
}

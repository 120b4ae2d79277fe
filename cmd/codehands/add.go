package main

import (
	"errors"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/config"
	"codehands/router/state"
)

func addCommand() *cobra.Command {
	var settings config.Addition
	command := &cobra.Command{
		Use:   "add DIR…",
		Short: "Approve a folder as a workspace",
		Example: `  codehands add ~/projects/my-app
  codehands add '~/code/*'         every folder in ~/code, future ones too
  codehands add me@box:code/api    a folder on another machine, over ssh`,
		Args: func(_ *cobra.Command, folders []string) error {
			if len(folders) == 0 {
				return errors.New("name the folder to approve, as in `codehands add .`")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, folders []string) error {
			if _, err := config.Init(dir, nil); err != nil {
				return err
			}
			var additions []config.Addition
			for _, settings.Folder = range folders {
				additions = append(additions, settings)
			}
			if err := config.Add(dir, additions...); err != nil {
				return err
			}
			return showWorkspaces(term.New(cmd.OutOrStdout()), dir)
		}),
	}
	command.Flags().StringVar(&settings.Name, "name", "", "what the AI calls it, instead of the folder's name")
	command.Flags().BoolVar(&settings.ReadOnly, "read-only", false, "let the AI read it, but not change it or run commands")
	return command
}

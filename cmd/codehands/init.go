package main

import (
	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/auth"
	"codehands/router/config"
	"codehands/router/state"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "init [DIR...]",
		Short:             "Create the config, with DIRs as its workspaces, and the credentials",
		Long:              "Create the config, with DIRs as its workspaces, and the credentials. Nothing that exists is overwritten.",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, folders []string) error {
			created, err := initialise(dir, folders)
			if err != nil {
				return err
			}
			out := term.New(cmd.OutOrStdout())
			switch {
			case !created && len(folders) > 0:
				out.Printf("%s exists and was left as it is. Approve folders with `codehands add DIR`.", config.Path(dir))
			case !created:
				out.Printf("%s exists and was left as it is.", config.Path(dir))
			case len(folders) == 0:
				out.Printf("Created %s. Next: `codehands add DIR`, then `codehands start`.", config.Path(dir))
			default:
				out.Printf("Created %s. Next: `codehands start`.", config.Path(dir))
			}
			return nil
		}),
	}
}

// initialise makes whichever of the config and the token is missing.
func initialise(dir state.Dir, folders []string) (created bool, err error) {
	if created, err = config.Init(dir, folders); err != nil {
		return false, err
	}
	_, err = auth.NewStore(dir).Token()
	return created, err
}

package main

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"runtime"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/service"
	"codehands/cmd/codehands/internal/term"
	"codehands/router/state"
)

func serviceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "service install|uninstall",
		Short: "Start CodeHands whenever you log in",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say `codehands service install` or `codehands service uninstall`")
		},
	}
	command.AddCommand(
		&cobra.Command{Use: "install", Short: "Add and start a systemd user unit, LaunchAgent or logon task", Args: cobra.NoArgs, RunE: withState(installService)},
		&cobra.Command{Use: "uninstall", Short: "Stop and remove it", Args: cobra.NoArgs, RunE: withState(uninstallService)},
	)
	return command
}

func installService(cmd *cobra.Command, dir state.Dir, _ []string) error {
	_, invalid := openConfig(dir) // a service would only fail out of sight
	ours, err := ownersService(dir)
	if err := cmp.Or(invalid, err); err != nil {
		return err
	}
	if err := ours.Install(cmd.Context()); err != nil {
		return err
	}
	term.New(cmd.OutOrStdout()).Printf("Installed and started %s.\n%s", ours.File, ours.Note)
	return nil
}

func uninstallService(cmd *cobra.Command, dir state.Dir, _ []string) error {
	ours, err := ownersService(dir)
	if err != nil {
		return err
	}
	wasInstalled, err := ours.Uninstall(cmd.Context())
	if out := term.New(cmd.OutOrStdout()); !wasInstalled {
		out.Printf("The service is not installed.")
	} else if err == nil {
		out.Printf("Stopped and removed %s.", ours.File)
	}
	return err
}

func ownersService(dir state.Dir) (service.Service, error) {
	binary, noBinary := lastingBinary()
	home, noHome := os.UserHomeDir()
	settings, noSettings := os.UserConfigDir()
	account, noAccount := user.Current()
	if err := cmp.Or(noBinary, noHome, noSettings, noAccount); err != nil {
		return service.Service{}, err
	}
	return service.For(service.Owner{
		System: runtime.GOOS, Binary: binary, Home: home, Settings: settings, State: dir, Path: os.Getenv("PATH"), UserID: account.Uid,
	})
}

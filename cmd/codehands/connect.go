package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/connect"
	"codehands/cmd/codehands/internal/term"
	"codehands/execclient/codex"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/state"
)

func connectCommand() *cobra.Command {
	clients := connect.Clients()
	var names []string
	for _, client := range clients {
		names = append(names, client.Name)
	}
	return &cobra.Command{
		Use:       "connect CLIENT",
		Short:     "Set up " + strings.Join(names, ", "),
		Long:      "Add CodeHands to a local client's config, keeping the rest of the file, or print the steps for a web client.\nCLIENT is one of: " + strings.Join(names, ", ") + ".",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one client: " + strings.Join(names, ", "))
			} else if !slices.Contains(names, args[0]) {
				return fmt.Errorf("unknown client %q; %s", args[0], config.Suggest(args[0], names))
			}
			return nil
		},
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			store, err := openConfig(dir)
			if err != nil {
				return err
			}
			client := clients[slices.Index(names, args[0])]
			if client.Web {
				return connectWeb(cmd, dir, client, store.Current())
			}
			return connectLocal(cmd, dir, client, store.Current())
		}),
	}
}

func connectLocal(cmd *cobra.Command, dir state.Dir, client connect.Client, settings *config.Config) error {
	binary, noBinary := lastingBinary()
	places, noPlaces := connect.OwnersPlaces()
	if err := cmp.Or(noBinary, noPlaces); err != nil {
		return err
	}
	launch := connect.Launch{Binary: binary, Codex: func() (string, error) {
		return codex.Find(cmd.Context(), settings.CodexBinary, cmd.ErrOrStderr())
	}}
	if os.Getenv("CODEHANDS_HOME") != "" {
		launch.State = string(dir)
	}
	out := term.New(cmd.OutOrStdout())
	paths, err := client.Register(cmd.Context(), places, launch)
	for _, path := range paths {
		out.Printf("Added CodeHands to %s", path)
	}
	if err != nil {
		return err
	}
	if len(settings.Workspaces) == 0 {
		printProblems(out, config.NoWorkspaces)
	}
	out.Printf("%s", strings.Join(client.Steps, "\n"))
	return nil
}

func connectWeb(cmd *cobra.Command, dir state.Dir, client connect.Client, settings *config.Config) error {
	out := term.New(cmd.OutOrStdout())
	const command = "codehands start --tunnel tailscale"
	status, notRunning := askCore(cmd.Context(), dir, control.GetStatus, control.None{})
	if notRunning != nil && settings.PublicURL != "" {
		status.PublicURL = settings.PublicURL + "/mcp"
		printProblems(out, notRunning.Error())
	}
	switch {
	case status.PublicURL != "":
		if err := showURL(out, status.PublicURL); err != nil {
			return err
		}
	case status.Tunnel != "":
		printProblems(out, status.Problems...)
		out.Printf("The %s tunnel is not up yet. Run this again for its URL once it is, and then:", status.Tunnel)
	case notRunning == nil && !status.OnDemand:
		out.Printf("%s needs a public URL. End the running `codehands start`, and start it with a tunnel:\n\n  %s\n\nThen:", client.Title, out.Bold(command))
	default:
		out.Printf("%s needs a public URL, and there is none yet. This opens one and prints it:\n\n  %s\n\nThen:", client.Title, out.Bold(command))
	}
	for i, step := range client.Steps {
		out.Printf("%d. %s", i+1, step)
	}
	return ensurePassphrase(cmd, dir)
}

func showURL(out *term.Output, url string) error {
	lines, err := connect.QRCode(url)
	for _, line := range lines {
		out.Printf("%s", out.Paper(line))
	}
	out.Printf("\n  %s\n", out.Bold(url))
	return err
}

// lastingBinary is this program's absolute path. It prefers the name on PATH,
// often a link that outlives the versioned file behind it.
func lastingBinary() (string, error) {
	running, err := os.Executable()
	if onPath, missing := exec.LookPath("codehands"); missing == nil {
		ours, _ := os.Stat(running)
		if found, _ := os.Stat(onPath); os.SameFile(ours, found) {
			return onPath, nil
		}
	}
	return running, err
}

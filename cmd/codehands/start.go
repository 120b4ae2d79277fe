package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/state"
)

func startCommand() *cobra.Command {
	var run control.Run
	var port int
	command := &cobra.Command{
		Use:   "start [DIR...]",
		Short: "Serve in the foreground, with DIRs as workspaces for this run",
		Long: "Serve in the foreground, with DIRs as workspaces for this run, and show each call as it happens.\n" +
			"If a stdio client has started CodeHands already, this joins it and its jobs carry on.",
		Example:           "  codehands start .\n  codehands start ~/projects/my-app --tunnel tailscale",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, folders []string) (err error) {
			if port < 0 || port > math.MaxUint16 {
				return fmt.Errorf("there is no port %d; give --port a number up to 65535, or 0 for any free one", port)
			} else if cmd.Flags().Changed("port") {
				run.Port = &port
			}
			if run.Folders, err = absoluteFolders(folders); err != nil {
				return err
			}
			run.Env = os.Environ()
			return start(cmd, dir, run)
		}),
	}
	command.Flags().IntVar(&port, "port", 0, "serve on this port of 127.0.0.1 (default: the config's, 3100 at first)")
	command.Flags().StringVar(&run.Tunnel, "tunnel", "", "open a public address for web chats: tailscale, cloudflared or ngrok")
	_ = command.RegisterFlagCompletionFunc("tunnel", cobra.FixedCompletions([]string{"tailscale", "cloudflared", "ngrok"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// absoluteFolders resolves folders as typed, since the core has a working directory of its own.
func absoluteFolders(typed []string) (folders []string, err error) {
	folders = make([]string, len(typed))
	for i := range typed {
		if folders[i], err = config.Absolute(typed[i]); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func start(cmd *cobra.Command, dir state.Dir, run control.Run) error {
	created, err := initialise(dir, nil)
	if err != nil {
		return err
	}
	if created {
		fmt.Fprintf(cmd.OutOrStdout(), "Created %s.\n", config.Path(dir))
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	cmd.SetContext(ctx)
	core, stopped, err := becomeOrJoinCore(cmd, dir)
	if err != nil {
		return err
	}
	view := runView{cmd: cmd, dir: dir, out: term.New(cmd.OutOrStdout())}
	err = control.Attach.Follow(ctx, core, run, view.show)
	if ctx.Err() != nil {
		err = nil // Ctrl-C
	}
	stop()
	return errors.Join(err, stopped())
}

// becomeOrJoinCore runs a core in this process unless another has one. Once
// the command's context has ended, stopped waits for this process's core.
func becomeOrJoinCore(cmd *cobra.Command, dir state.Dir) (client *control.Client, stopped func() error, err error) {
	ctx := cmd.Context()
	for deadline := time.Now().Add(stopTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		core, err := router.Open(router.Options{State: dir, Version: version(), Log: cmd.ErrOrStderr()})
		if err == nil {
			served := make(chan error, 1)
			go func() { served <- core.Serve(ctx) }()
			client, err := control.Dial(ctx, dir)
			return client, func() error { return <-served }, err
		} else if !errors.Is(err, control.ErrRunning) {
			return nil, nil, err
		}
		// A core that holds the lock and does not answer is starting or stopping.
		if client, err := control.Dial(ctx, dir); !errors.Is(err, control.ErrNotRunning) {
			return client, func() error { return nil }, err
		}
	}
	return nil, nil, fmt.Errorf("another CodeHands holds %s and does not answer; end that process and try again", dir)
}

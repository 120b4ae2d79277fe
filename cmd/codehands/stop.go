package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"codehands/router/control"
	"codehands/router/state"
)

const stopTimeout = 30 * time.Second

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop CodeHands and the jobs it runs",
		Args:  cobra.NoArgs,
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), stopTimeout)
			defer cancel()
			status, err := askCore(ctx, dir, control.Stop, control.None{})
			if errors.Is(err, control.ErrNotRunning) {
				fmt.Fprintln(cmd.OutOrStdout(), "CodeHands is not running.")
				return nil
			} else if err != nil {
				return err
			}
			if err := control.AwaitExit(ctx, dir, status.PID); err != nil {
				return fmt.Errorf("CodeHands has not stopped (%w); end process %d yourself, and its jobs end with it", err, status.PID)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Stopped.")
			if status.Adapters > 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "A stdio client is still open, and its next call starts CodeHands again.")
			}
			return nil
		}),
	}
}

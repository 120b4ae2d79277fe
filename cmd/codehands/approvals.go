package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/prompt"
	"codehands/cmd/codehands/internal/term"
	"codehands/router/approval"
	"codehands/router/control"
	"codehands/router/state"
)

func approvalsCommand() *cobra.Command {
	list := func(cmd *cobra.Command, dir state.Dir) ([]approval.Approval, error) {
		return askCore(cmd.Context(), dir, control.Approvals, control.None{})
	}
	return listingCommand("approvals", "List what is waiting for your answer", list, func(out *term.Output, waiting []approval.Approval) {
		if len(waiting) == 0 {
			fmt.Fprintln(out, "Nothing is waiting for approval.")
		}
		for _, asked := range waiting {
			fmt.Fprintln(out, prompt.Question(asked)+prompt.Commands(asked))
		}
	})
}

func approveCommand() *cobra.Command {
	var always, readOnly, all bool
	var period time.Duration
	command := &cobra.Command{
		Use:   "approve ID|CODE",
		Short: "Approve a waiting request, or a connector by the code on its consent page",
		Example: "  codehands approve k3f2ab\n  codehands approve k3f2ab --always\n" +
			"  codehands approve QX7M-2KPA --read-only\n  codehands approve --all --for 30m",
		Args: idOrAll(&all),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			switch {
			case all:
				return approveAll(cmd, dir, period)
			case period != 0:
				return errors.New("--for goes with --all; try `codehands approve --all --for 30m`")
			case always:
				return answerOne(cmd, dir, args[0], approval.Always)
			case readOnly:
				return answerOne(cmd, dir, args[0], approval.ReadOnly)
			}
			return answerOne(cmd, dir, args[0], approval.Once)
		}),
	}
	command.Flags().BoolVar(&always, "always", false, "also save the narrowest rule that allows it to the config")
	command.Flags().BoolVar(&readOnly, "read-only", false, "let the connector read but not change or run anything")
	command.Flags().BoolVar(&all, "all", false, "approve every waiting call, but no connector")
	command.Flags().DurationVar(&period, "for", 0, "with --all, also approve every call made in this time, unseen")
	command.MarkFlagsMutuallyExclusive("always", "read-only", "all")
	return command
}

func denyCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "deny ID",
		Short: "Refuse a waiting request",
		Args:  idOrAll(&all),
		RunE: withState(func(cmd *cobra.Command, dir state.Dir, args []string) error {
			if !all {
				return answerOne(cmd, dir, args[0], approval.No)
			}
			denied, err := askCore(cmd.Context(), dir, control.DenyAll, control.None{})
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Denied %d. Each new request needs your answer.\n", len(denied))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "refuse every waiting call, and end the time given by approve --all --for")
	return command
}

func idOrAll(all *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if !*all {
			return oneID("approvals")(cmd, args)
		} else if len(args) > 0 {
			return errors.New("give an id or --all, not both")
		}
		return nil
	}
}

func answerOne(cmd *cobra.Command, dir state.Dir, idOrCode string, answer approval.Answer) error {
	answered, err := askCore(cmd.Context(), dir, control.Answer, control.Decision{IDOrCode: idOrCode, Answer: answer})
	if err == nil {
		fmt.Fprint(cmd.OutOrStdout(), prompt.Question(answered), prompt.Outcome(answered, answer))
	}
	return err
}

func approveAll(cmd *cobra.Command, dir state.Dir, period time.Duration) error {
	approved, err := askCore(cmd.Context(), dir, control.ApproveAll, period)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	for _, answered := range approved {
		fmt.Fprint(out, prompt.Question(answered))
	}
	fmt.Fprintf(out, "Approved %d.\n", len(approved))
	if period > 0 {
		fmt.Fprintf(out, "Until %s every request is approved unseen, commands outside the sandbox included. `codehands deny --all` ends that.\n",
			time.Now().Add(period).Format("Mon 15:04"))
	}
	return nil
}

// attendApprovals shows each new approval and, on a terminal, takes the owner's
// answers. It returns when the core or the command ends.
func attendApprovals(cmd *cobra.Command, dir state.Dir) {
	core, err := control.Dial(cmd.Context(), dir)
	if err != nil {
		return
	}
	prompt.Attend(cmd.Context(), core, cmd.OutOrStdout(), func() error { return ensurePassphrase(cmd, dir) })
}

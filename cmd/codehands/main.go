// Command codehands lets an AI chat work on this machine, inside a sandbox and
// under its owner's policy. Run it with no arguments for the list of commands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"codehands/router/control"
	"codehands/router/state"
)

func main() {
	os.Exit(run())
}

func run() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the clean-up
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "codehands:", err)
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "codehands",
		Short:         "Let ChatGPT or Claude work on this machine, in a sandbox and with undo",
		Example:       "  codehands start ~/projects/my-app\n  codehands connect claude-desktop",
		Version:       version(), // no custom template: text/template would add 7 MB to the binary
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	addGroup(root, "Serve:", startCommand(), stdioCommand(), statusCommand(), stopCommand())
	addGroup(root, "Set up:", initCommand(), addCommand(), removeCommand(), configCommand(), connectCommand(), serviceCommand(), doctorCommand())
	addGroup(root, "Decide who and what gets in:", approvalsCommand(), approveCommand(), denyCommand(), clientsCommand(), tokenCommand(), passphraseCommand())
	addGroup(root, "Review and undo:", historyCommand(), undoCommand(), logsCommand())
	root.AddCommand(versionCommand(), coreCommand(), insideCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// withState makes a command's RunE from a function that needs the state folder.
func withState(run func(cmd *cobra.Command, dir state.Dir, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := state.Locate()
		if err != nil {
			return err
		}
		return run(cmd, dir, args)
	}
}

// askCore makes one request of the running core.
func askCore[In, Out any](ctx context.Context, dir state.Dir, route control.Route[In, Out], in In) (out Out, err error) {
	core, err := control.Dial(ctx, dir)
	if err != nil {
		return out, err
	}
	return route.Call(ctx, core, in)
}

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/router/control"
	"codehands/router/inert"
	"codehands/router/state"
)

// stepSession is what `history` and `undo` start from.
type stepSession struct {
	core   *control.Client
	place  control.Place
	step   int // 0 if none was given
	asJSON bool
	out    *term.Output
}

// withSteps completes a command that takes a STEP and needs a core.
func withSteps(command *cobra.Command, run func(*cobra.Command, stepSession) error) *cobra.Command {
	var session stepSession
	command.Args = cobra.MaximumNArgs(1)
	command.Flags().StringVarP(&session.place.Name, "workspace", "w", "", "a workspace's name or folder (default: the one that you are in)")
	command.Flags().BoolVar(&session.asJSON, "json", false, "print JSON")
	command.RunE = withState(func(cmd *cobra.Command, dir state.Dir, args []string) (err error) {
		if len(args) == 1 {
			if session.step, err = strconv.Atoi(args[0]); err != nil || session.step < 1 {
				return fmt.Errorf("%q is not a step; give one of the numbers that `codehands history` shows", args[0])
			}
		}
		session.place.Cwd, _ = os.Getwd() // without one, the workspace is named or the only one
		if session.core, err = control.Ensure(cmd.Context(), dir); err != nil {
			return err
		}
		session.out = term.New(cmd.OutOrStdout())
		return run(cmd, session)
	})
	return command
}

func (s stepSession) printFiles(files []control.FileChange) {
	paint := map[string]func(string) string{"added": s.out.Green, "modified": s.out.Yellow, "deleted": s.out.Red}
	for _, file := range files {
		s.out.Printf("    %s %s", paint[file.Change](strings.ToUpper(file.Change[:1])), inert.Line(file.Path))
	}
}

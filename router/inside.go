package router

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"codehands/router/internal/inside"
)

// InsideCommand is the hidden subcommand that leads to RunInside.
const InsideCommand = inside.Command

// RunInside runs one of the helpers that the router starts beside commands,
// on this process's own stdio, and returns its exit code.
func RunInside(args []string) int {
	switch {
	case len(args) > 1 && args[0] == inside.StdinCommand:
		return inside.RunWithStdin(args[1:])
	case len(args) > 0 && args[0] == inside.RelayCommand:
		if err := relayInside(args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	}
	fmt.Fprintln(os.Stderr, "this command is for CodeHands' own use; see `codehands --help`")
	return 2
}

func relayInside(args []string) (err error) {
	ports := make([]int, len(args))
	for i, arg := range args {
		if ports[i], err = strconv.Atoi(arg); err != nil {
			return err
		}
	}
	return inside.Relay(context.Background(), os.Stdin, os.Stdout, ports)
}

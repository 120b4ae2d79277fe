package gate

import (
	"context"
	"io"
	"strings"

	"codehands/execclient"
	"codehands/policy"
	"codehands/router/internal/machine"
)

// ownCommand prepares one of CodeHands' own fixed commands. Its program never
// comes from a folder that the model can write.
func (l *lease) ownCommand(dir string, argv ...string) execclient.Command {
	return execclient.Command{Argv: argv, Dir: dir, Env: withTrustedPath(l.env, l.login)}
}

func withTrustedPath(env policy.Env, login *machine.Login) policy.Env {
	return env.With(policy.Env{"PATH": login.TrustedPath})
}

// pipeOwn runs one of CodeHands' own commands, from a resident shell where there is a sandbox.
func (l *lease) pipeOwn(ctx context.Context, command execclient.Command, stdout, stderr io.Writer) (execclient.Output, error) {
	if l.sandbox != nil {
		return l.sandbox.shells.Pipe(ctx, command, stdout, stderr)
	}
	return l.PipeBoth(ctx, command, stdout, stderr)
}

// mustRun runs a command to its end, and fails if it does.
func (l *lease) mustRun(ctx context.Context, command execclient.Command) error {
	output, err := l.pipeOwn(ctx, command, nil, nil)
	if err != nil {
		return err
	}
	return output.Err()
}

// pipeReading runs an own command that only reads, in the sandbox.
func (w *Workspace) pipeReading(ctx context.Context, prepare func(*lease) execclient.Command, stdout, stderr io.Writer) (execclient.Output, error) {
	l, err := w.confinedToRead(ctx)
	if err != nil {
		return execclient.Output{}, err
	}
	defer l.release()
	return l.pipeOwn(ctx, prepare(l), stdout, stderr)
}

// runReading is pipeReading for a system tool. Its output is collected, so it can be repeated if the sandbox dies.
func (w *Workspace) runReading(ctx context.Context, argv ...string) (execclient.Output, error) {
	return machine.Again(func() (execclient.Output, error) {
		return execclient.Collect(func(stdout io.Writer) (execclient.Output, error) {
			return w.pipeReading(ctx, func(*lease) execclient.Command { return execclient.SystemCommand(argv...) }, stdout, nil)
		})
	})
}

// printedPaths splits output in which a NUL ends each path.
func printedPaths(output execclient.Output) []string {
	return strings.FieldsFunc(string(output.Stdout), func(r rune) bool { return r == 0 })
}

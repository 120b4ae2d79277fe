package gate

import (
	"context"
	"io"
	"path/filepath"

	"codehands/execclient"
	"codehands/router/internal/history"
)

// tree reaches a local workspace directly, and any other through its sandbox.
func (a *archive) tree(key archiveKey) (_ history.Tree, closeTree func()) {
	scope := a.via.Load().scope
	var forbidden history.Forbidden
	for _, private := range scope.Private {
		if rel, inside := scope.System.Rel(key.root, private); inside {
			forbidden = append(forbidden, rel)
		}
	}
	if key.machine == "" {
		local := history.NewLocal(filepath.FromSlash(key.root), forbidden)
		return local, func() { _ = local.Close() }
	}
	return history.Remote{Forbidden: forbidden, Shell: func(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) error {
		return a.via.Load().runForHistory(ctx, argv, stdin, stdout)
	}}, func() {}
}

// runForHistory runs one of history's fixed scripts. Only one with input writes.
func (w *Workspace) runForHistory(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) error {
	if stdin != nil {
		return w.withSandbox(ctx, func(l *lease) error { return feed(ctx, l, l.ownCommand(w.Root(), argv...), stdin, stdout) })
	}
	output, err := w.pipeReading(ctx, func(l *lease) execclient.Command { return l.ownCommand(w.Root(), argv...) }, stdout, nil)
	if err != nil {
		return err
	}
	return output.Err()
}

// feed runs a command that reads a known amount of input.
func feed(ctx context.Context, l *lease, command execclient.Command, stdin io.Reader, stdout io.Writer) error {
	command.Stdin = true
	var output execclient.Output
	process, err := l.Start(ctx, command, func(stream execclient.Stream, chunk []byte) {
		if stream == execclient.Stderr {
			output.Stderr = append(output.Stderr[:0], chunk...)
		} else {
			_, _ = stdout.Write(chunk) // a reader that has gone cancels ctx
		}
	})
	if err != nil {
		return err
	}
	if _, err = io.CopyBuffer(processInput{ctx, process}, struct{ io.Reader }{stdin}, make([]byte, 256<<10)); err == nil {
		select {
		case <-process.Closed():
			if output.ExitCode, err = process.Result(); err != nil {
				return err
			}
			return output.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	go process.Terminate(l.granted) //nolint:errcheck // it ends with its sandbox otherwise
	return err
}

type processInput struct {
	ctx     context.Context
	process *execclient.Process
}

func (p processInput) Write(input []byte) (int, error) {
	return len(input), p.process.Write(p.ctx, input)
}

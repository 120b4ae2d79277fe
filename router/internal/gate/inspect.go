package gate

import (
	"context"
	"io"
	"slices"

	"codehands/execclient"
	"codehands/policy"
)

// Program is one of the programs that inspections may run.
type Program int

// The programs.
const (
	Git Program = iota
	Ripgrep
)

// Inspection is one of CodeHands' own read-only commands. It runs without
// approval even where there is no sandbox, so its arguments must never let a
// caller or the repository choose what is executed.
type Inspection struct {
	Program Program
	Args    []string
	Dir     policy.Path
	Env     policy.Env
	// Stderr, if set, gets all of it, under the same rules as the standard output.
	Stderr io.Writer
}

// Exit is how an inspection ended.
type Exit struct {
	Code   int
	Stderr string
}

// Inspect runs an inspection in the sandbox. The executor stands still while
// stdout is written, so that must not call the gate. An error from it ends the
// program and is returned.
func (w *Workspace) Inspect(ctx context.Context, inspection Inspection, stdout io.Writer) (Exit, error) {
	output, err := w.pipeReading(ctx, inspection.command, stdout, inspection.Stderr)
	return Exit{output.ExitCode, string(output.Stderr)}, err
}

func (i Inspection) command(l *lease) execclient.Command {
	program := "git"
	if i.Program == Ripgrep {
		program = l.Info.Ripgrep()
	}
	command := l.ownCommand(i.Dir.String(), append([]string{program}, i.Args...)...)
	if l.sandbox != nil {
		command.Env = nil // its resident shells have it already
	}
	command.Env = command.Env.With(policy.Env{"GIT_OPTIONAL_LOCKS": "0"}, i.Env)
	return command
}

// Record notes in the audit log what a tool did with inspections.
func (w *Workspace) Record(kind, subject string, err error) { w.record(kind, subject, &err) }

// Sandboxed reports whether inspections run in a sandbox.
func (w *Workspace) Sandboxed(ctx context.Context) (bool, error) {
	return w.inSandbox(ctx, func(l *lease) (bool, error) { return l.sandbox != nil, nil })
}

// HiddenRepository describes the repository that the workspace is a subfolder of, if the sandbox keeps git from seeing it.
type HiddenRepository struct {
	Branch string // if it is known
	Advice string // empty if there is no such repository
}

// HiddenRepository is for when git has found no repository.
func (w *Workspace) HiddenRepository(ctx context.Context) (HiddenRepository, error) {
	return w.inSandbox(ctx, func(l *lease) (hidden HiddenRepository, _ error) {
		if b := l.sandbox; b != nil {
			if hidden.Advice = b.Enclosing.Hidden(w.System(), b.Profile); hidden.Advice != "" {
				hidden.Branch = w.call.Mask(b.EnclosingBranch(ctx))
			}
		}
		return hidden, nil
	})
}

// Hides reports whether a workspace-relative path that an inspection printed
// is one that no tool may show. Only a sandbox keeps an inspection from seeing it.
func (w *Workspace) Hides(rel string) bool {
	if !slices.ContainsFunc(w.scope.Private, func(private string) bool { return w.System().Contains(w.Root(), private) }) {
		return false
	}
	_, refusal := w.scope.Check(w.Root()+"/"+rel, policy.Read, noLinks)
	return refusal != nil
}

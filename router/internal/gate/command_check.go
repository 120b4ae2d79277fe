package gate

import (
	"context"
	"slices"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/policy/guard"
	"codehands/router/config"
	"codehands/router/internal/secrets"
)

func (w *Workspace) checkCommand(ctx context.Context, command Command) (guard.Checked, error) {
	if err := w.mayRun(); err != nil {
		return guard.Checked{}, err
	}
	if err := command.validate(); err != nil {
		return guard.Checked{}, err
	}
	cwd := w.Root()
	if command.Cwd != "" && command.Cwd != "." {
		found, err := w.find(ctx, command.Cwd, policy.Read)
		if err != nil {
			return guard.Checked{}, err
		}
		cwd = found.String()
	}
	rail, err := w.call.guard()
	if err != nil {
		return guard.Checked{}, err
	}
	return rail.Check(guard.Command{
		Script: command.Script, Argv: command.Argv, Shell: dialectOf(w.System()), Stdin: command.Stdin,
		Env: command.Env, Cwd: cwd, Home: w.scope.Home, Root: w.Root(), Confined: w.settings.Sandbox.Enabled && !command.Unsandboxed,
	})
}

func (w *Workspace) mayRun() error {
	if w.ReadOnly() {
		return fault.New(fault.ReadOnly, "nothing can be run with read-only access; the owner can change `readOnly` in the config")
	}
	return nil
}

func (c Command) validate() error {
	texts := append([]string{c.Script}, c.Argv...)
	for name, value := range c.Env {
		if name == "" || strings.Contains(name, "=") {
			return fault.New(fault.InvalidArgument, "%q cannot name a variable; give env as {\"NAME\":\"value\"}", name)
		}
		texts = append(texts, name, value)
	}
	switch {
	case strings.TrimSpace(c.Script) == "" && (len(c.Argv) == 0 || c.Argv[0] == ""):
		return fault.New(fault.InvalidArgument, "the command is empty; give a shell command or a program")
	case slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsRune(text, 0) }):
		return fault.New(fault.InvalidArgument, "a command, argument or variable cannot hold a NUL byte; pass such data as stdin")
	case slices.ContainsFunc(texts, func(text string) bool { return len(text) > maxArgumentBytes }):
		return fault.New(fault.TooLarge, "a command, argument or variable may have %d KB; write it to a file, or pass it as stdin", maxArgumentBytes>>10)
	}
	return secrets.Refuse(append(texts, c.Stdin)...)
}

type compiledGuard struct {
	*guard.Guard
	config *config.Config
}

func (c *Call) guard() (*guard.Guard, error) {
	cache := &c.gate.commands.guard
	if last := cache.Load(); last != nil && last.config == c.Config() {
		return last.Guard, nil
	}
	compiled, err := guard.Compile(c.Config().BlockedCommands)
	if err == nil {
		cache.Store(&compiledGuard{compiled, c.Config()})
	}
	return compiled, err
}

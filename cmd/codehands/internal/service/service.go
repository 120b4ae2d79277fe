// Package service runs `codehands start` whenever the owner is logged in, as
// the owner: a systemd user unit, a LaunchAgent or a logon task.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"codehands/router/state"
)

// Owner is everything that a service's definition depends on.
type Owner struct {
	System   string // as in runtime.GOOS
	Binary   string
	Home     string
	Settings string // the user's config folder
	State    state.Dir
	Path     string // a service manager's own PATH has no npm, cloudflared or ngrok
	UserID   string // a number, or on Windows a SID
}

// Service is one system's definition, and the commands that bring it into effect.
type Service struct {
	File string
	Note string // what the owner should know once it runs

	definition []byte
	start      [][]string
	stop       [][]string // these fail harmlessly if it is not running
	forget     [][]string
}

// For describes the service on the owner's system. It touches nothing.
func For(owner Owner) (Service, error) {
	switch owner.System {
	case "linux":
		return systemdUnit(owner), nil
	case "darwin":
		return launchAgent(owner), nil
	case "windows":
		return logonTask(owner)
	}
	return Service{}, fmt.Errorf("there is no service for %s; have your own supervisor run `codehands start`", owner.System)
}

// Install writes the definition and starts it, replacing an earlier one.
func (s Service) Install(ctx context.Context) error {
	if err := state.WriteFile(s.File, s.definition); err != nil {
		return err
	}
	_ = run(ctx, s.stop)
	if err := run(ctx, s.start); err != nil {
		return fmt.Errorf("%s is written but not started; try again from a login session, or run `codehands start` yourself\n%w", s.File, err)
	}
	return nil
}

// Uninstall stops the service and removes its definition.
func (s Service) Uninstall(ctx context.Context) (wasInstalled bool, err error) {
	if _, err := os.Lstat(s.File); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	_ = run(ctx, s.stop)
	failure := run(ctx, s.forget)
	if err := os.Remove(s.File); err != nil || failure == nil {
		return true, err
	}
	return true, fmt.Errorf("%s is removed, but the service may still be running; end it with `codehands stop`\n%w", s.File, failure)
}

func run(ctx context.Context, commands [][]string) error {
	for _, argv := range commands {
		if output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w %s", strings.Join(argv, " "), err, bytes.TrimSpace(output))
		}
	}
	return nil
}

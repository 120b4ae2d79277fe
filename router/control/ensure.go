package control

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"codehands/router/state"
)

// CoreCommand is the hidden subcommand that runs a core on demand. It exits
// with success if the state folder has a core already.
const CoreCommand = "core"

const (
	coreLogName  = "core.log"
	startTimeout = 20 * time.Second
	dialEvery    = time.Millisecond
	respawnAfter = 100 * time.Millisecond
)

// Ensure returns a client of dir's core, first bringing one up in the background
// if there is none. Such a core exits soon after its last client and job are gone.
func Ensure(ctx context.Context, dir state.Dir) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	exited := make(chan error, 1)
	spawn := time.After(0)
	for {
		if client, err := Dial(ctx, dir); !errors.Is(err, ErrNotRunning) {
			return client, err
		}
		select {
		case <-spawn:
			go func() { exited <- runCore(dir) }()
		case err := <-exited:
			if err != nil {
				return nil, err
			}
			// Another core holds the lock. It is about to answer, or about to leave.
			spawn = time.After(respawnAfter)
		case <-time.After(dialEvery):
		case <-ctx.Done():
			return nil, fmt.Errorf("CodeHands did not start (%w); see %s", ctx.Err(), dir.Path(coreLogName))
		}
	}
}

// runCore starts a core that outlives this process, and reports how it ended.
func runCore(dir state.Dir) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(dir), state.DirMode); err != nil {
		return err
	}
	log, err := os.OpenFile(dir.Path(coreLogName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, state.FileMode)
	if err != nil {
		return err
	}
	defer log.Close()
	core := exec.Command(self, CoreCommand)
	core.Dir = string(dir)
	core.Env = append(os.Environ(), "CODEHANDS_HOME="+string(dir))
	core.Stderr = log
	core.SysProcAttr = detached()
	if err := core.Run(); err != nil {
		if said, _ := os.ReadFile(log.Name()); len(said) > 0 {
			return errors.New(strings.TrimPrefix(strings.TrimSpace(string(said)), "codehands: "))
		}
		return fmt.Errorf("starting CodeHands in the background: %w", err)
	}
	return nil
}

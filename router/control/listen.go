// Package control is the owner's channel to a running core: HTTP over a Unix
// socket in the state folder. Whoever can open that folder is the owner, so the
// channel has no credentials of its own, and it is never served on a port.
package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"codehands/router/state"
)

const (
	socketName = "control.sock"
	lockName   = "core.lock"

	// maxSocketPath is the shortest limit among the supported systems: macOS's.
	maxSocketPath = 103
)

// ErrRunning means that another process is the core of this state folder.
var ErrRunning = errors.New("CodeHands is already running")

// Listener accepts control connections. Holding one makes a process the core.
type Listener struct {
	net.Listener
	lock *flock.Flock
}

// Listen makes this process the one core of dir, or returns ErrRunning.
func Listen(dir state.Dir) (*Listener, error) {
	if err := makePrivate(string(dir)); err != nil {
		return nil, err
	}
	lock := flock.New(dir.Path(lockName), flock.SetPermissions(state.FileMode))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	} else if !locked {
		return nil, ErrRunning
	}
	listener, err := bind(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the control socket: %w", err), lock.Unlock())
	}
	return &Listener{listener, lock}, nil
}

// makePrivate sets the mode that guards the socket, as the owner may have made the folder themselves.
func makePrivate(folder string) error {
	if err := os.MkdirAll(folder, state.DirMode); err != nil {
		return err
	}
	if info, err := os.Stat(folder); err == nil && info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("%s is shared with other users; set CODEHANDS_HOME to a folder of its own", folder)
	}
	return os.Chmod(folder, state.DirMode)
}

// Release lets another process become the core. Close only stops accepting, so
// that a core can finish with its state before its successor starts.
func (l *Listener) Release() error {
	_ = l.Close()
	_ = os.Remove(filepath.Join(filepath.Dir(l.lock.Path()), socketName))
	return l.lock.Unlock()
}

func bind(dir state.Dir) (net.Listener, error) {
	// A killed core leaves its socket behind.
	if err := os.Remove(dir.Path(socketName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return atSocket(dir, func(path string) (net.Listener, error) {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		_ = os.Chmod(path, state.FileMode) // not every system gives a socket a mode
		return listener, nil
	})
}

// atSocket calls use with a path to dir's socket that fits in a socket address,
// going through a short-lived link when the real path does not.
func atSocket[T any](dir state.Dir, use func(path string) (T, error)) (T, error) {
	if path := dir.Path(socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	var none T
	parent := "/tmp" // $TMPDIR may be too long itself
	if runtime.GOOS == "windows" {
		parent = os.TempDir()
	}
	short, err := os.MkdirTemp(parent, "codehands")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	link := filepath.Join(short, "state")
	if err := os.Symlink(string(dir), link); err != nil {
		return none, fmt.Errorf("%s is too long a path for a socket (%w); set CODEHANDS_HOME to a shorter one", dir, err)
	}
	return use(filepath.Join(link, socketName))
}

// AwaitExit waits until the process that is dir's core has let go of it, or has been succeeded.
func AwaitExit(ctx context.Context, dir state.Dir, pid int) error {
	lock := flock.New(dir.Path(lockName), flock.SetPermissions(state.FileMode))
	for {
		if free, err := lock.TryLock(); free || err != nil {
			return errors.Join(err, lock.Unlock())
		}
		if core, err := Dial(ctx, dir); err == nil {
			if status, err := GetStatus.Call(ctx, core, None{}); err == nil && status.PID != pid {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * dialEvery):
		}
	}
}

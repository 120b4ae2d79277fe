//go:build unix

package history

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// handle is an open folder. Its methods take one name and follow no link. It
// does without os.Root, which follows some and makes a scan twice as slow.
type handle struct{ fd int }

const noFollow = unix.O_NOFOLLOW | unix.O_CLOEXEC

func openHandle(path string) (handle, error) { return handle{unix.AT_FDCWD}.enter(path) }

func (h handle) enter(name string) (handle, error) {
	fd, err := h.openat(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, unix.ELOOP) {
		err = unix.ENOTDIR
	}
	return handle{fd}, err
}

func (h handle) openat(name string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(h.fd, name, flags|noFollow, 0o600)
		return err
	})
	return fd, err
}

// uninterrupted repeats a call that a signal cut short, as happens on network file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (h handle) close() { _ = unix.Close(h.fd) }

func (h handle) statWithoutBirth(name string) (status, error) {
	var found unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(h.fd, name, &found, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return status{}, err
	}
	mode := int64(found.Mode)
	return status{
		kind: kindOfPOSIX(mode), mode: fromPOSIX(mode), size: found.Size, written: found.Mtim.Nano(), changed: found.Ctim.Nano(),
		identity: stampOf(int64(found.Dev), int64(found.Ino)), linked: found.Nlink > 1,
	}, nil
}

func (h handle) names(buffer []byte) (names []string, err error) {
	if _, err := unix.Seek(h.fd, 0, 0); err != nil {
		return nil, err
	}
	for {
		var n int
		err := uninterrupted(func() (err error) {
			n, err = unix.ReadDirent(h.fd, buffer)
			return err
		})
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (h handle) open(name string) (*os.File, error) {
	return h.openFile(name, unix.O_RDONLY|unix.O_NONBLOCK) // a pipe swapped in must not block
}

func (h handle) create(name string) (*os.File, error) {
	return h.openFile(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
}

func (h handle) openFile(name string, flags int) (*os.File, error) {
	fd, err := h.openat(name, flags)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (h handle) readLink(name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(h.fd, name, target)
	return string(target[:max(n, 0)]), err
}

func (h handle) remove(name string) error {
	err := unix.Unlinkat(h.fd, name, 0)
	if errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM) {
		return unix.Unlinkat(h.fd, name, unix.AT_REMOVEDIR)
	}
	return err
}

func (h handle) symlink(target, name string) error { return unix.Symlinkat(target, h.fd, name) }
func (h handle) rename(from, to string) error      { return unix.Renameat(h.fd, from, h.fd, to) }
func (h handle) mkdir(name string) error           { return unix.Mkdirat(h.fd, name, ownerAccess) }
func (h handle) chmod(mode fs.FileMode) error      { return unix.Fchmod(h.fd, toPOSIX(mode)) }

package secrets

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// Alarm tells that a .env file or a folder has appeared in any covered folder.
// It reads inotify only when asked, since an event that a goroutine had yet to
// deliver would be a secret shown. Its zero value is ready.
type Alarm struct {
	mu      sync.Mutex
	inotify int // 0 until it is needed, and -1 if there is none
	raised  uint64
	events  [4096]byte
}

// cover reports whether the folder is covered from now on.
func (a *Alarm) cover(folder string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inotify == 0 {
		a.inotify, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // with -1, the next call fails too
	}
	_, err := unix.InotifyAddWatch(a.inotify, folder, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ONLYDIR)
	return err == nil || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) // it cannot be listed either
}

// count grows whenever there is something new to look at.
func (a *Alarm) count() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.inotify > 0 {
		n, err := unix.Read(a.inotify, a.events[:])
		if err != nil { // none are left
			break
		}
		for rest := a.events[:n]; len(rest) > 0; {
			kind, end := binary.NativeEndian.Uint32(rest[4:]), unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(rest[12:])
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			if kind&unix.IN_Q_OVERFLOW != 0 || IsEnvFile(name) || kind&unix.IN_ISDIR != 0 && isProjectFolder(name) {
				a.raised++
			}
			rest = rest[end:]
		}
	}
	return a.raised
}

// Close ends all cover.
func (a *Alarm) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inotify > 0 {
		_ = unix.Close(a.inotify) // nothing was written
	}
	a.inotify = -1
}

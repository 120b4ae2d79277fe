package secrets

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"codehands/router/internal/inotify"
)

const (
	// maxWatches bounds the paths kept in memory, for all workspaces together.
	maxWatches = 100_000
	// maxPending is how many new names a workspace keeps between calls. Past it, it is walked again.
	maxPending = 10_000

	folderEvents = unix.IN_CREATE | unix.IN_MOVED_TO | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	fileEvents   = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_MASK_ADD
)

// Alarm tells each covered workspace of its new folders and its new or changed
// .env files. It reads inotify only when asked, since an event that a goroutine
// had yet to deliver would be a secret shown. Its zero value is ready.
type Alarm struct {
	mu     sync.Mutex
	fd     int // 0 until it is needed, and -1 if there is none
	room   int // for more watches
	covers []*cover
	events [4096]byte
}

// cover returns a workspace's part of the alarm, which its first news set up.
func (a *Alarm) cover(tree Tree) *cover {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fd == 0 {
		a.fd, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // with -1, the next call fails too
		a.room = watchesToSpare()
	}
	c := &cover{alarm: a, tree: tree, watches: map[int]string{}}
	a.covers = append(a.covers, c)
	return c
}

// watchesToSpare leaves most of the user's watches to history and to the owner's editor.
func watchesToSpare() int {
	const smallestDefault = 8192
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		allowed = smallestDefault
	}
	return min(allowed/4, maxWatches)
}

// watch adds a folder, or with no name a file, to a cover. It returns 0 for what
// is not there to see, and -1 if there is no room. The caller holds the lock.
func (a *Alarm) watch(c *cover, path, name string, events uint32) int {
	if c.watches == nil {
		return -1
	}
	id, err := unix.InotifyAddWatch(a.fd, path, events)
	switch {
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.ENOMEM), errors.Is(err, unix.EBADF):
		return -1
	case err != nil:
		return 0
	}
	if _, known := c.watches[id]; !known {
		a.room--
	} else if name == "" {
		return id // it may be a link to a folder, which keeps its name
	}
	if c.watches[id] = name; a.room < 0 {
		return -1
	}
	return id
}

// release gives back a cover's watches. The caller holds the lock.
func (a *Alarm) release(c *cover) {
	a.covers = slices.DeleteFunc(a.covers, func(other *cover) bool { return other == c })
	for id := range c.watches {
		shares := func(other *cover) bool { _, ok := other.watches[id]; return ok }
		if a.room++; !slices.ContainsFunc(a.covers, shares) {
			_, _ = unix.InotifyRmWatch(a.fd, uint32(id)) // it may have gone with its folder
		}
	}
	c.watches = nil
}

// drain hands the waiting events to the covers. The caller holds the lock.
func (a *Alarm) drain() {
	inotify.Drain(a.fd, a.events[:], func(id int, kind uint32, name []byte) {
		if len(name) == 0 || matters(name, kind&unix.IN_ISDIR != 0) {
			for _, c := range a.covers {
				c.note(id, kind, string(name))
			}
		}
	})
}

// matters judges a name without copying it, as nearly all are of other files.
func matters(name []byte, isFolder bool) bool {
	if isFolder {
		return isProjectFolder(string(name))
	}
	return (name[0] == '.' || name[len(name)-1]|0x20 == 'v') && IsEnvFile(string(name))
}

// Close ends all cover.
func (a *Alarm) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fd > 0 {
		_ = unix.Close(a.fd) // nothing was written
	}
	a.fd = -1
}

package history

import (
	"bytes"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"codehands/router/internal/inotify"
)

const (
	writes        = unix.IN_CLOSE_WRITE | unix.IN_MODIFY
	watchedEvents = writes | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR
	// maxLinked is how many files with several names are looked at every time.
	// A write through one name raises no event for the others.
	maxLinked = 64
	// maxTouched is how many paths are remembered between scans. Past it, all are looked at.
	maxTouched = 1 << 16
)

// watcher remembers which names were touched in the folders that were listed.
type watcher struct {
	root string

	mu      sync.Mutex
	fd      int // -1 once watching has proved impossible
	folders map[int]string
	linked  map[string]bool
	buffer  []byte
	watched status
	events  uint64 // those that can change what is ignored

	// What has happened since changed was last called.
	touched   map[string]map[string]bool // by folder and name: whether it may still be there
	touches   int
	missed    bool
	newFolder bool // nothing in it is watched yet
}

func newWatcher(root string) *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // -1 past the user's limit
	return &watcher{root: root, fd: fd, folders: map[int]string{}, linked: map[string]bool{}, touched: map[string]map[string]bool{}}
}

func (w *watcher) add(path string, folder handle) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd < 0 {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(folder.fd), watchedEvents)
	if _, known := w.folders[id]; err != nil || !known && !inotify.SeesAll(folder.fd) {
		_ = w.stop() // which also gives the watches back to the owner's other programs
		return
	}
	if w.folders[id] = path; path == "." {
		w.watched, _ = folder.stat(".")
	}
}

func (w *watcher) addLinked(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd >= 0 && !w.linked[path] && len(w.linked) < maxLinked {
		w.linked[path], w.missed = true, true // a full scan finds its other names
	}
}

func (w *watcher) changed() ([]string, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	known := w.drain()
	var paths []string
	for folder, names := range w.touched {
		for name := range names {
			paths = append(paths, join(folder, name))
		}
	}
	w.touched, w.touches, w.missed, w.newFolder = map[string]map[string]bool{}, 0, false, false
	for path := range w.linked {
		folder, name := split(path)
		w.touch(folder, name, unix.IN_MODIFY)
	}
	return paths, known
}

func (w *watcher) touchedIn(path string, look func(names map[string]bool)) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.drain() {
		return false
	}
	for folder, name := split(path); name != "."; folder, name = split(folder) {
		if _, touched := w.touched[folder][name]; touched {
			return false
		}
	}
	look(w.touched[path])
	return true
}

func (w *watcher) revision() (uint64, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	known := w.drain()
	return w.events, known && !w.newFolder
}

// drain notes the waiting events, and reports whether they tell of every change.
func (w *watcher) drain() bool {
	if w.fd < 0 {
		return false
	}
	if w.buffer == nil {
		w.buffer = make([]byte, 16<<10)
	}
	if !inotify.Drain(w.fd, w.buffer, w.note) {
		w.missed = true
	}
	root, err := handle{unix.AT_FDCWD}.stat(w.root)
	return !w.missed && err == nil && root.identity == w.watched.identity
}

func (w *watcher) note(id int, mask uint32, name []byte) {
	folder, watched := w.folders[id]
	if mask&writes == 0 || bytes.HasSuffix(name, []byte("ignore")) {
		w.events++
	}
	w.newFolder = w.newFolder || mask&unix.IN_ISDIR != 0
	switch {
	case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 || w.touches == maxTouched:
		w.missed = true
	case mask&unix.IN_IGNORED != 0:
		delete(w.folders, id)
		w.missed = w.missed || folder == "."
	case watched && len(name) > 0:
		w.touch(folder, string(name), mask)
	}
}

func (w *watcher) touch(folder, name string, mask uint32) {
	if w.touched[folder] == nil {
		w.touched[folder] = map[string]bool{}
	}
	if _, again := w.touched[folder][name]; !again {
		w.touches++
	}
	// A swap of two names reports each as moved away, so only a deletion is sure.
	w.touched[folder][name] = mask&unix.IN_DELETE == 0
}

func (w *watcher) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stop()
}

func (w *watcher) stop() error {
	fd := w.fd
	if w.fd, w.folders = -1, nil; fd < 0 {
		return nil
	}
	return unix.Close(fd)
}

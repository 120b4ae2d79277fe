package secrets

import (
	"bytes"
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"codehands/router/internal/inotify"
)

// cover is one workspace's part of an Alarm, whose lock guards it.
type cover struct {
	alarm   *Alarm
	tree    Tree
	watches map[int]string // folders' paths, and "" for files; nil once released
	rootID  int
	pending
}

// pending is what has happened since the last news.
type pending struct {
	folders, files []string
	changed        bool // a .env file did
	missed         bool
}

func (c *cover) note(id int, kind uint32, name string) {
	folder, ours := c.watches[id]
	switch {
	case kind&unix.IN_Q_OVERFLOW != 0 || len(c.folders)+len(c.files) > maxPending:
		c.pending = pending{missed: true}
	case !ours:
	case name == "" || folder == "":
		c.changed = c.changed || folder == ""
	case kind&unix.IN_ISDIR != 0:
		c.folders = append(c.folders, folder+"/"+name)
	default:
		c.files, c.changed = append(c.files, folder+"/"+name), true
	}
	if ours && kind&unix.IN_IGNORED != 0 {
		delete(c.watches, id)
		c.alarm.room++
	}
}

// news returns the .env files that have appeared, at first all of them, and
// whether any may have changed. Once it is not covered, it never is again.
func (c *cover) news() (files []string, changed, covered bool) {
	root := c.tree.Root()
	c.alarm.mu.Lock()
	c.alarm.drain()
	news, lastID := c.pending, c.rootID
	c.pending, c.rootID = pending{}, c.alarm.watch(c, root, root, folderEvents)
	if news.missed || c.rootID != lastID || c.rootID < 0 { // another id means another folder at that path
		news.folders = []string{root}
	}
	c.alarm.mu.Unlock()
	if len(news.folders) == 0 {
		return news.files, news.changed, true
	}
	return c.walk(news)
}

// walk is apart from news, which every call runs, so that its buffer does not grow their stacks.
func (c *cover) walk(news pending) (files []string, changed, covered bool) {
	buffer := make([]byte, 16<<10)
	for len(news.folders) > 0 {
		folder := news.folders[0]
		if news.folders = news.folders[1:]; !c.tree.Hides(folder) && !c.enter(folder, buffer, &news) {
			c.release()
			return nil, true, false
		}
	}
	return news.files, true, true
}

// enter watches a folder, and adds what is in it to found. It reports false if a change there could go unseen.
func (c *cover) enter(folder string, buffer []byte, found *pending) bool {
	c.alarm.mu.Lock()
	id := c.alarm.watch(c, folder, folder, folderEvents) // first, so that no new name slips between
	c.alarm.mu.Unlock()
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return id >= 0 && !errors.Is(err, unix.EMFILE) // what cannot be listed cannot be shown either
	}
	defer unix.Close(fd)
	if id < 0 || !inotify.SeesAll(fd) {
		return false
	}
	// os.ReadDir would take twice as long, and leave megabytes of names behind.
	const lengthAt, typeAt, nameAt = 16, 18, 19
	for n, _ := unix.Getdents(fd, buffer); n > 0; n, _ = unix.Getdents(fd, buffer) {
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
			kind := rest[typeAt]
			if (kind == unix.DT_DIR || kind == unix.DT_UNKNOWN) && string(name) != "." && string(name) != ".." && matters(name, true) {
				found.folders = append(found.folders, folder+"/"+string(name))
			}
			if kind != unix.DT_DIR && len(found.files) < 2*maxEnvFiles && matters(name, false) {
				found.files = append(found.files, folder+"/"+string(name))
			}
		}
	}
	return true
}

// watchFiles watches the files themselves, which also tells of a write through another name.
func (c *cover) watchFiles(files []string) {
	c.alarm.mu.Lock()
	defer c.alarm.mu.Unlock()
	for _, file := range files {
		if c.alarm.watch(c, file, "", fileEvents) < 0 {
			c.alarm.release(c)
		}
	}
}

func (c *cover) release() {
	if c != nil {
		c.alarm.mu.Lock()
		defer c.alarm.mu.Unlock()
		c.alarm.release(c)
	}
}

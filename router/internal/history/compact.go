package history

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"codehands/router/state"
)

// compactIfDue starts a compaction once the store is a margin past a limit, so
// that its cost is spread over many steps.
func (h *History) compactIfDue() {
	h.mu.Lock()
	defer h.mu.Unlock()
	log, limits := h.log, h.limits
	size, scattered := h.blobs.usage()
	due := scattered || size > log.compactedPacks+limits.StepBytes/4 ||
		log.written > 2*log.compactedJournal+limits.StepBytes/64 ||
		len(log.steps) > limits.Steps+limits.Steps/4 ||
		len(log.steps) > 0 && time.Since(log.steps[0].time) > limits.Age+limits.Age/30
	if !due || h.compacting || h.ctx.Err() != nil || time.Now().Before(h.retryAfter) {
		return
	}
	h.compacting = true
	h.background.Go(func() {
		err := h.compact()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.compacting = false; err != nil {
			h.retryAfter = time.Now().Add(time.Minute) // the old journal and packs still stand
		}
	})
}

// compaction drops old steps, and empties the packs that are mostly unused.
type compaction struct {
	*History
	// live maps each content still in use to where it will be.
	live      map[blob]location
	liveBytes map[uint32]int64
	doomed    map[uint32]bool
	err       error
}

// blob identifies stored content. Empty content shares its location with the next.
type blob struct {
	at   location
	size int64
}

func (h *History) compact() error {
	h.turn <- struct{}{}
	defer func() { <-h.turn }()
	h.storage.Lock()
	defer h.storage.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	c := &compaction{History: h, live: map[blob]location{}, liveBytes: map[uint32]int64{}}
	steps := c.markLive()
	if c.err != nil {
		return c.err
	}
	lastPack := h.blobs.last
	c.doomed = h.blobs.retire(c.liveBytes)
	path := filepath.Join(h.dir, journalName)
	file, err := os.OpenFile(path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, state.FileMode)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	next := newLedger(&journal{file: file, pending: encoder(journalFormat)})
	c.rewrite(next, steps)
	if err := errors.Join(c.err, next.flush(), h.blobs.syncAfter(lastPack), file.Sync(), file.Close()); err != nil {
		return err
	}
	_ = h.log.file.Close() // Windows does not replace an open file
	renamed := os.Rename(file.Name(), path)
	if renamed == nil {
		c.adopt(next)
	}
	h.log.file, err = os.OpenFile(path, os.O_RDWR, state.FileMode)
	if err = errors.Join(renamed, err); err != nil {
		return err
	}
	return h.blobs.remove(c.doomed)
}

// markLive notes the contents in use, and returns the steps that fit the limits.
func (c *compaction) markLive() []*Step {
	for folder := range c.log.folders {
		for _, child := range c.listing(folder) {
			c.mark(child.version)
		}
	}
	for _, edit := range c.log.edits {
		for _, was := range edit.before {
			c.mark(was.version)
		}
	}
	steps, room := c.log.steps, c.limits.StepBytes
	first := len(steps)
	for ; first > 0 && room > 0 && len(steps)-first < c.limits.Steps && time.Since(steps[first-1].time) <= c.limits.Age; first-- {
		changes, err := c.log.changes(steps[first-1])
		c.err = errors.Join(c.err, err)
		for _, change := range changes {
			room -= c.mark(change.before) + c.mark(change.after) + int64(len(change.path))
		}
	}
	return steps[first:]
}

func (c *compaction) listing(folder string) []entry {
	entries, _, err := c.log.listing(folder)
	c.err = errors.Join(c.err, err)
	return entries
}

// mark returns how many more bytes are in use because of v.
func (c *compaction) mark(v version) int64 {
	if key := (blob{v.at, v.size}); v.at != 0 && c.live[key] == 0 {
		c.live[key] = v.at
		c.liveBytes[v.at.pack()] += v.size
		return v.size
	}
	return 0
}

// move copies the content of v out of a doomed pack, once.
func (c *compaction) move(v *version) {
	key := blob{v.at, v.size}
	if c.doomed[c.live[key].pack()] && c.err == nil {
		c.live[key] = 0
		if c.blobs.holds(*v) {
			var room io.Writer
			if c.live[key], room, c.err = c.blobs.reserve(v.size); c.err == nil {
				c.err = c.blobs.measure(new(version), v.size, io.TeeReader(c.blobs.open(*v), room))
			}
		}
	}
	v.at = c.live[key]
}

func (c *compaction) moveEntries(entries []entry) []entry {
	for i := range entries {
		c.move(&entries[i].version)
	}
	return entries
}

// rewrite fills the next ledger with copies, leaving the present one as it is.
func (c *compaction) rewrite(next *ledger, steps []*Step) {
	flushIfLarge := func() {
		if len(next.pending) > 32<<10 && c.err == nil {
			c.err = next.flush()
		}
	}
	for folder := range c.log.folders {
		next.addListing(folder, c.moveEntries(c.listing(folder)))
		flushIfLarge()
	}
	for _, step := range steps {
		copied := *step
		copied.changes, next.steps = nil, append(next.steps, &copied)
		next.addStep(&copied)
		flushIfLarge()
	}
	for _, record := range recordsOf(steps) {
		changes, err := c.log.changesAt(record.at)
		c.err = errors.Join(c.err, err)
		for i := range changes {
			c.move(&changes[i].before)
			c.move(&changes[i].after)
		}
		next.addChanges(next.step(record.step.number), changes)
		flushIfLarge()
	}
	for _, edit := range c.log.edits {
		copied := *edit
		copied.before = c.moveEntries(slices.Clone(edit.before))
		next.addIntent(&copied)
	}
	next.addRunning(c.log.running)
	next.addCompacted(c.log.lastStep, c.blobs.sizeWithout(c.doomed))
}

// adopt switches to the next ledger. Calls under way keep their steps and edits.
func (c *compaction) adopt(next *ledger) {
	for i, copied := range next.steps {
		next.steps[i] = c.log.step(copied.number)
		next.steps[i].changes = copied.changes
	}
	for id, edit := range c.log.edits {
		edit.before, next.edits[id] = next.edits[id].before, edit
	}
	c.log = next
}

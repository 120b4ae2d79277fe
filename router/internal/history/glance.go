package history

import (
	"math"
	"slices"
)

// maxGlanceBytes is the longest listing that is quicker to search than the executor is to ask.
const maxGlanceBytes = 64 << 10

// Revision returns a number that stays the same for as long as no name and no ignore
// file changes outside ignored folders. It never waits, and known is false if it cannot tell.
func (h *History) Revision() (revision uint64, known bool) {
	watcher := h.takeIdleWatcher()
	if watcher == nil {
		return 0, false
	}
	defer func() { <-h.turn }()
	return watcher.Revision()
}

// takeIdleWatcher takes the turn, or returns nil. A scan that is under way or
// has failed has taken changes from the watcher that it has yet to record.
func (h *History) takeIdleWatcher() Watcher {
	select {
	case h.turn <- struct{}{}:
		if watcher, watches := h.tree.(Watcher); watches && !h.rescan {
			return watcher
		}
		<-h.turn
	default:
	}
	return nil
}

// FileSize returns the size of a regular file in a watched folder, with no link
// on the way. It never waits for a scan, and known is false if it cannot tell.
func (h *History) FileSize(file string) (size int64, known bool) {
	folder, wanted := split(file)
	var touched bool
	watched := h.glance(folder, maxGlanceBytes, func(names map[string]bool) { _, touched = names[wanted] }, func(name []byte, child version) bool {
		size, known = child.size, child.kind == File && string(name) == wanted
		return !touched && string(name) < wanted
	})
	if watched && touched { // the watcher's news is followed up, as the next scan would
		if infos, err := h.tree.Stat(h.ctx, []string{file}); err == nil {
			return infos[0].Size, infos[0].Kind == File
		}
	}
	return size, known && watched && !touched
}

// PossibleLinks returns names among which are all the links in a folder. It
// never waits, and known is true only for a folder with no link on the way.
func (h *History) PossibleLinks(folder string) (links []string, known bool) {
	known = h.glance(folder, math.MaxUint32, func(names map[string]bool) {
		for name, present := range names {
			if present {
				links = append(links, name)
			}
		}
	}, func(name []byte, child version) bool {
		if child.kind == Link {
			links = append(links, string(name))
		}
		return true
	})
	return links, known
}

// glance shows the names touched in a folder since the checkpoint, and then
// its entries as they were, in order, until visit returns false.
func (h *History) glance(folder string, maxBytes uint32, touched func(map[string]bool), visit func(name []byte, child version) bool) (known bool) {
	watcher := h.takeIdleWatcher()
	if watcher == nil {
		return false
	}
	defer func() { <-h.turn }()
	withheld := func(skipped string) bool { return within(folder, skipped) || within(skipped, folder) }
	if slices.ContainsFunc(h.skipped, withheld) || !watcher.TouchedIn(folder, touched) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	listed, found := h.log.folders[folder]
	if !found || listed.at.length > maxBytes {
		return false
	}
	record := h.log.entriesAt(listed.at)
	for count := record.number(); count > 0 && record.err == nil; count-- {
		name, _ := record.take(record.number()), record.number() // as decoder.entry, with no copy
		if !visit(name, record.version()) {
			break
		}
	}
	return record.err == nil
}

package history

import "slices"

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

// FileSize returns the size of a regular file that is as the checkpoint has it,
// with no link on the way. It never waits, and known is false if it cannot tell.
func (h *History) FileSize(file string) (size int64, known bool) {
	folder, wanted := split(file)
	h.glance(file, folder, maxGlanceBytes, func(name []byte, child version) bool {
		size, known = child.size, child.kind == File && string(name) == wanted
		return string(name) < wanted
	})
	return size, known
}

// PossibleLinks returns names among which are all the links in a folder. It
// never waits, and known is true only for a folder with no link on the way.
func (h *History) PossibleLinks(folder string) (names []string, known bool) {
	arrivals, known := h.glance(folder, folder, 1<<32-1, func(name []byte, child version) bool {
		if child.kind == Link {
			names = append(names, string(name))
		}
		return true
	})
	return append(names, arrivals...), known
}

// glance shows visit a folder's entries by name, until it returns false, if path is untouched since the checkpoint.
func (h *History) glance(path, folder string, maxBytes uint32, visit func(name []byte, child version) bool) (arrivals []string, known bool) {
	watcher := h.takeIdleWatcher()
	if watcher == nil {
		return nil, false
	}
	defer func() { <-h.turn }()
	withheld := func(skipped string) bool { return within(path, skipped) || within(skipped, path) }
	if slices.ContainsFunc(h.skipped, withheld) {
		return nil, false
	}
	if arrivals, known = watcher.Untouched(path); !known {
		return nil, false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	listed, found := h.log.folders[folder]
	if !found || listed.at.length > maxBytes {
		return nil, false
	}
	record := h.log.entriesAt(listed.at)
	for count := record.number(); count > 0 && record.err == nil; count-- {
		name, _ := record.take(record.number()), record.number() // as decoder.entry, with no copy
		if !visit(name, record.version()) {
			break
		}
	}
	return arrivals, record.err == nil
}

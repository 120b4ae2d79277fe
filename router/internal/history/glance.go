package history

import "slices"

// maxGlanceBytes is the longest listing that is quicker to search than the executor is to ask.
const maxGlanceBytes = 64 << 10

// Untouched implements Watcher.
func (l *Local) Untouched(path string) ([]string, bool) { return l.watch.untouched(path) }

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
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	default:
		return nil, false // a scan has taken changes from the watcher that it has yet to record
	}
	watcher, watches := h.tree.(Watcher)
	withheld := func(skipped string) bool { return within(path, skipped) || within(skipped, path) }
	if !watches || h.rescan || slices.ContainsFunc(h.skipped, withheld) {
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

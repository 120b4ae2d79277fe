package history

import (
	"io"
	"slices"
	"strings"
)

// merge stores what a visit found. It needs mu. Changes are recorded before the
// listing, so a crash between the two finds them again.
func (s *scan) merge(v *visit) error {
	if (v.listed || s.queued[v.folder]) && !s.log.lists(v.folder) {
		return nil // it went with its parent
	}
	if !v.same {
		if err := s.update(v); err != nil {
			return err
		}
	}
	s.descend(v)
	return nil
}

func (s *scan) update(v *visit) error {
	var entries []entry
	var changes []change
	var gone []string
	for was, now := range v.pairs {
		if was != now && s.beingEdited(join(v.folder, now.name)) {
			s.skipped, now = append(s.skipped, join(v.folder, now.name)), was
			v.withheld = append(v.withheld, join(v.folder, now.name))
		}
		if was != now && (was.kind == Folder || now.kind == Folder) {
			s.log.route = nil
		}
		if now.kind != Absent {
			entries = append(entries, now)
		}
		if was.equal(now.version) {
			continue
		}
		c := change{path: join(v.folder, now.name), before: was.version, after: now.version}
		if was.kind == Folder && now.kind != Folder {
			if err := s.removeFolder(c, &changes, &gone); err != nil {
				return err
			}
		} else {
			if hasContent(now.kind) && now.sum != was.sum {
				c.origin = originOf(v.info(c.path), s.started)
			}
			changes = append(changes, c)
		}
		if now.kind == Folder && was.kind != Folder && (v.listed || s.added[v.folder]) {
			s.added[c.path] = true
		}
		if now.name == ignoreFile {
			s.enqueue(v.folder)
		}
	}
	if len(changes) > 0 && s.blame != nil && (v.listed || s.added[v.folder]) {
		s.blame(s.log, changes)
	}
	for _, folder := range gone {
		s.unlist(folder)
	}
	if !v.listed || !slices.Equal(entries, v.was) {
		s.log.addListing(v.folder, entries)
	}
	if !v.whole {
		return nil
	}
	if err := s.loadRules(v.folder, lookUp(entries, ignoreFile)); err != nil {
		return err
	}
	if slices.Equal(entries, v.now) && !slices.ContainsFunc(entries, func(e entry) bool { return hasContent(e.kind) && e.stamp == 0 }) {
		folder := s.log.folders[v.folder]
		folder.seen = v.seen
		s.log.folders[v.folder] = folder
	}
	return nil
}

// pairs yields the old and new entry of each name, in order.
func (v *visit) pairs(yield func(was, now entry) bool) {
	for old, found := v.was, v.now; len(old) > 0 || len(found) > 0; {
		var was, now entry
		switch {
		case len(found) == 0 || len(old) > 0 && old[0].name < found[0].name:
			was, now, old = old[0], old[0], old[1:]
			if v.whole {
				now = entry{name: was.name}
			}
		case len(old) == 0 || found[0].name < old[0].name:
			was, now, found = entry{name: found[0].name}, found[0], found[1:]
		default:
			was, now, old, found = old[0], found[0], old[1:], found[1:]
		}
		if !yield(was, now) {
			return
		}
	}
}

func (v *visit) info(file string) Info {
	i, _ := slices.BinarySearchFunc(v.found, file, func(info Info, file string) int { return strings.Compare(info.Path, file) })
	return v.found[i]
}

// beingEdited reports whether a file tool answers for a path at the moment. It needs mu.
func (h *History) beingEdited(file string) bool {
	for _, edit := range h.log.edits {
		if !edit.ending && edit.holds(file) {
			return true
		}
	}
	return false
}

// removeFolder lists the removal of a folder and of all that it held.
func (s *scan) removeFolder(removal change, changes *[]change, gone *[]string) error {
	children, listed, err := s.log.listing(removal.path)
	if err != nil {
		return err
	}
	if listed {
		*gone = append(*gone, removal.path)
	} else {
		removal.before = removal.before.withUnknownContent()
	}
	*changes = append(*changes, removal)
	for _, child := range children {
		c := change{path: join(removal.path, child.name), before: child.version}
		if child.kind != Folder {
			*changes = append(*changes, c)
		} else if err := s.removeFolder(c, changes, gone); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) unlist(folder string) {
	s.log.addUnlisted(folder)
	delete(s.rules, folder)
}

// descend queues the subfolders that a visit looked at. One that has become
// ignored gets a last look, so that ignoring it hides nothing done so far.
func (s *scan) descend(v *visit) {
	for _, info := range v.found {
		if info.Kind != Folder || slices.Contains(v.withheld, info.Path) {
			continue
		}
		listed, ignored := s.log.lists(info.Path), s.rules.ignores(info.Path)
		if ignored && listed {
			s.newlyIgnored = append(s.newlyIgnored, info.Path)
		}
		if listed || !ignored {
			s.enqueue(info.Path)
		}
	}
}

// loadRules reads an ignore file from the checkpoint: nothing is run to learn them.
func (s *scan) loadRules(folder string, file entry) error {
	if file.kind != File || !s.blobs.holds(file.version) {
		delete(s.rules, folder)
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(s.blobs.open(file.version), maxIgnoreBytes))
	if file.size > maxIgnoreBytes {
		text = text[:strings.LastIndexByte(string(text), '\n')+1]
	}
	s.rules[folder] = parseIgnore(string(text))
	return err
}

func (s *scan) forgetIgnored() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changes []change
	var gone []string
	for _, folder := range s.newlyIgnored {
		if s.rules.ignores(folder) {
			if err := s.removeFolder(change{path: folder}, &changes, &gone); err != nil {
				return err
			}
		}
	}
	for _, folder := range gone {
		s.unlist(folder)
	}
	return s.log.flush()
}

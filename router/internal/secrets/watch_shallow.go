package secrets

import (
	"maps"
	"slices"
	"time"
)

// Comparing more folders than these before each command's output would slow it.
const (
	maxFolders       = 1000
	maxRemoteFolders = 200
)

// shallow is the top of a tree that no alarm covers.
type shallow struct {
	folders map[string]Stamp
	limit   int
	full    bool // the tree goes on below
}

func newShallow(tree Tree) shallow {
	top := shallow{folders: map[string]Stamp{tree.Root(): {}}, limit: maxFolders}
	if tree.Remote() {
		top.limit = maxRemoteFolders
	}
	return top
}

// compare learns what has changed among the known files and in the root, or in
// all shallow folders. It reports false if the tree did not answer or was not asked.
func (w *Watch) compare(m *Masker, tree Tree, allFolders bool) bool {
	folders := []string{w.root}
	if allFolders {
		folders, w.swept = slices.Collect(maps.Keys(w.shallow.folders)), time.Now()
	} else if tree.Remote() {
		return false
	}
	for files := slices.Collect(maps.Keys(w.files)); len(files)+len(folders) > 0; {
		stamps := tree.Stamps(slices.Concat(files, folders))
		if len(stamps) == 0 {
			w.swept = time.Now() // the calls that queued behind this one need not wait for a dead machine too
			return false
		}
		w.learnChanged(m, tree, files, stamps[:len(files)])
		files, folders = w.explore(tree, w.changedFolders(folders, stamps[len(files):]))
	}
	return true
}

func (w *Watch) changedFolders(folders []string, stamps []Stamp) (changed []string) {
	for i, stamp := range stamps {
		switch folder := folders[i]; {
		case stamp == Stamp{} && folder != w.root:
			delete(w.shallow.folders, folder)
		case stamp != w.shallow.folders[folder]:
			w.shallow.folders[folder], changed = stamp, append(changed, folder)
		}
	}
	return changed
}

// explore lists folders, and returns the files and folders in them that are new.
func (w *Watch) explore(tree Tree, parents []string) (files, folders []string) {
	type listing struct{ files, folders []string }
	list := func(parent string) (names listing) {
		names.files, names.folders = tree.List(parent)
		return names
	}
	atOnce := readsAtOnce
	if tree.Remote() {
		atOnce = maxRemoteFolders
	}
	for batch := range slices.Chunk(parents, atOnce) {
		for i, names := range all(batch, list) {
			for _, name := range names.files {
				if !IsEnvFile(name) {
					continue
				}
				if file := batch[i] + "/" + name; w.add(tree, []string{file}, maxEnvFiles) > 0 {
					files = append(files, file)
				}
			}
			for _, name := range names.folders {
				if folder := batch[i] + "/" + name; isProjectFolder(name) && !tree.Hides(folder) && w.shallow.add(folder, batch[i] == w.root) {
					folders = append(folders, folder)
				}
			}
		}
	}
	return files, folders
}

// add reports whether a folder is new and there is room for it. One at the top counts even when the list is full.
func (s *shallow) add(folder string, atTop bool) bool {
	if _, known := s.folders[folder]; known {
		return false
	} else if len(s.folders) >= 2*s.limit || len(s.folders) >= s.limit && !atTop {
		s.full = true
		return false
	}
	s.folders[folder] = Stamp{}
	return true
}

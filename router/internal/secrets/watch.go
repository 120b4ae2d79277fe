package secrets

import (
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxEnvFileBytes = 1 << 20
	maxEnvFiles     = 200
	maxFolderDepth  = 4
	nearFolders     = 64 // looked at after every change
	sweepEvery      = 2 * time.Second
	skippedFolders  = "node_modules vendor venv __pycache__ target Pods"
)

// Stamp changes when a file or a folder's list of names does. It is zero for
// what is missing, and for a link to a folder.
type Stamp struct{ Size, Modified int64 }

// Tree is the workspace in which a Watch looks. A failure reads as nothing:
// no stamps at all, no names or no text.
type Tree interface {
	Stamps(paths []string) []Stamp
	List(folder string) (files, folders []string)
	Read(file string) []byte
	// Remote reports whether each look costs a round trip.
	Remote() bool
}

// Watch keeps a masker up to date with one workspace's .env files, by polling
// only when something is about to be masked. Its zero value is ready.
type Watch struct {
	mu             sync.Mutex
	root           string
	files, folders []string // folders are in the order found, so the shallow ones lead
	stamps         map[string]Stamp
	swept          time.Time
}

// Refresh learns what has changed. It always looks at the root and the known
// files, at the first folders too if a change is likely, and every two seconds
// at all of them. A quiet remote workspace gets only the last.
func (w *Watch) Refresh(m *Masker, tree Tree, root string, changeLikely bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root != root {
		w.root, w.files, w.folders, w.stamps, w.swept = root, nil, []string{root}, map[string]Stamp{root: {}}, time.Time{}
	}
	folders := w.folders[:1]
	switch {
	case time.Since(w.swept) > sweepEvery:
		folders = w.folders
		defer func() { w.swept = time.Now() }()
	case changeLikely:
		folders = w.folders[:min(len(w.folders), nearFolders)]
	case tree.Remote():
		return
	}
	for paths := slices.Concat(w.files, folders); len(paths) > 0; {
		paths = w.look(m, tree, paths)
	}
}

// look reads those of the paths that have changed, and returns the new ones that it finds.
func (w *Watch) look(m *Masker, tree Tree, paths []string) (found []string) {
	type listing struct {
		parent         string
		files, folders []string
	}
	var listings []*listing
	var reading sync.WaitGroup
	for i, stamp := range tree.Stamps(paths) {
		switch path := paths[i]; {
		case stamp == Stamp{} && path != w.root:
			w.forget(path)
		case stamp == w.stamps[path]:
		case slices.Contains(w.files, path):
			w.stamps[path] = stamp
			if stamp.Size > 0 && stamp.Size <= maxEnvFileBytes {
				text := tree.Read(path)
				if m.Learn(text); text == nil {
					w.stamps[path] = Stamp{} // try again
				}
			}
		default:
			w.stamps[path] = stamp
			l := &listing{parent: path}
			listings = append(listings, l)
			if list := func() { l.files, l.folders = tree.List(path) }; tree.Remote() {
				reading.Go(list)
			} else {
				list()
			}
		}
	}
	reading.Wait()
	maxFolders := 1000
	if tree.Remote() {
		maxFolders = 200
	}
	for _, l := range listings {
		found = append(found, w.add(&w.files, maxEnvFiles, l.parent, l.files, IsEnvFile)...)
		if strings.Count(l.parent[len(w.root):], "/") < maxFolderDepth {
			found = append(found, w.add(&w.folders, maxFolders, l.parent, l.folders, isProjectFolder)...)
		}
	}
	return found
}

func (w *Watch) add(list *[]string, limit int, parent string, names []string, wanted func(string) bool) (added []string) {
	for _, name := range names {
		if !wanted(name) || len(*list) >= limit && parent != w.root || len(*list) >= 2*limit {
			continue
		}
		path := parent + "/" + name
		if _, known := w.stamps[path]; !known {
			w.stamps[path] = Stamp{}
			*list, added = append(*list, path), append(added, path)
		}
	}
	return added
}

func (w *Watch) forget(path string) {
	delete(w.stamps, path)
	isPath := func(other string) bool { return other == path }
	w.files, w.folders = slices.DeleteFunc(w.files, isPath), slices.DeleteFunc(w.folders, isPath)
}

func isProjectFolder(name string) bool {
	isHidden := strings.HasPrefix(name, ".") && name != ".devcontainer" && name != ".vercel" && name != ".docker"
	return !isHidden && !strings.Contains(" "+skippedFolders+" ", " "+name+" ")
}

package secrets

import (
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxEnvFileBytes  = 1 << 20
	maxEnvFiles      = 200
	maxFolders       = 1000
	maxRemoteFolders = 200
	sweepEvery       = 2 * time.Second
	// skippedFolders hold dependencies, caches and history, and would use up the limit.
	skippedFolders = " node_modules vendor venv __pycache__ target Pods .git .hg .svn .jj .venv .tox .nox .direnv .cache .mypy_cache .pytest_cache .ruff_cache" +
		" .next .nuxt .svelte-kit .angular .turbo .parcel-cache .yarn .pnpm-store .gradle .terraform .dart_tool .build "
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

// Watch keeps a masker up to date with one workspace's .env files, by looking
// only when something is about to be masked. Its zero value is ready.
type Watch struct {
	mu             sync.Mutex
	root           string
	files, folders []string
	stamps         map[string]Stamp
	swept          time.Time // when the last look at all folders began
	alarms         uint64    // how many there had been by then
	covered        bool      // the alarm covers every folder
}

// Refresh learns the .env files as they were at a time or later. Where an alarm
// covers the folders it learns them as they are now, which then costs no more.
func (w *Watch) Refresh(m *Masker, tree Tree, alarm *Alarm, root string, asOf time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root != root {
		w.root, w.files, w.folders, w.stamps = root, nil, []string{root}, map[string]Stamp{root: {}}
		w.swept, w.covered = time.Time{}, !tree.Remote()
	}
	now := time.Now()
	// Even an alarm is not trusted for long, as shared and network disks raise none.
	stale := now.Sub(w.swept) > sweepEvery || !w.covered && !w.swept.After(asOf)
	if w.covered {
		alarms := alarm.count()
		stale, w.alarms = stale || alarms != w.alarms, alarms
	}
	folders := w.folders[:1]
	if stale {
		folders, w.swept = w.folders, now
	} else if tree.Remote() {
		return
	}
	for paths := slices.Concat(w.files, folders); len(paths) > 0; {
		paths = w.explore(tree, alarm, w.learnChanged(m, tree, paths))
	}
}

// learnChanged learns those of the paths that are changed files, and returns those that are changed folders.
func (w *Watch) learnChanged(m *Masker, tree Tree, paths []string) (folders []string) {
	stamps := tree.Stamps(paths)
	if len(stamps) == 0 {
		w.swept = time.Now() // the calls that queued behind this one need not wait for a dead machine too
	}
	for i, stamp := range stamps {
		switch path := paths[i]; {
		case stamp == Stamp{} && path != w.root:
			w.forget(path)
		case stamp == w.stamps[path]:
		case !slices.Contains(w.files, path):
			w.stamps[path], folders = stamp, append(folders, path)
		case stamp.Size == 0 || stamp.Size > maxEnvFileBytes:
			w.stamps[path] = stamp
		default:
			if text := tree.Read(path); text != nil {
				m.Learn(text)
				w.stamps[path] = stamp
			}
		}
	}
	return folders
}

// explore lists folders, and returns the files and folders in them that are new.
func (w *Watch) explore(tree Tree, alarm *Alarm, folders []string) (found []string) {
	files, inner := make([][]string, len(folders)), make([][]string, len(folders))
	var listing sync.WaitGroup
	folderLimit := maxFolders
	for i, folder := range folders {
		w.covered = w.covered && alarm.cover(folder) // first, so that no new name slips between
		if list := func() { files[i], inner[i] = tree.List(folder) }; tree.Remote() {
			folderLimit = maxRemoteFolders
			listing.Go(list)
		} else {
			list()
		}
	}
	listing.Wait()
	for i, folder := range folders {
		found = append(found, w.add(&w.files, maxEnvFiles, folder, files[i], IsEnvFile)...)
		found = append(found, w.add(&w.folders, folderLimit, folder, inner[i], isProjectFolder)...)
	}
	return found
}

func (w *Watch) add(list *[]string, limit int, parent string, names []string, wanted func(string) bool) (added []string) {
	if parent == w.root {
		limit *= 2 // what is new at the top counts even when the list is full
	}
	for _, name := range names {
		if len(*list) >= limit || !wanted(name) {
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

func isProjectFolder(name string) bool { return !strings.Contains(skippedFolders, " "+name+" ") }

package secrets

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxEnvFileBytes = 1 << 20
	maxEnvFiles     = 2000
	readsAtOnce     = 32
	sweepEvery      = 2 * time.Second
	// skippedFolders hold other people's packages, caches and history. Names that
	// a project may also give to its own folders, such as vendor, are not among them.
	skippedFolders = " node_modules site-packages __pycache__ Pods .git .hg .svn .jj .venv .tox .nox .direnv .cache .mypy_cache .pytest_cache .ruff_cache" +
		" .next .nuxt .svelte-kit .angular .turbo .parcel-cache .yarn .pnpm-store .gradle .terraform .dart_tool .build "
)

// Stamp changes when a file or a folder's list of names does. It is zero for
// what is missing, and for a link to a folder.
type Stamp struct{ Size, Modified int64 }

// Tree is the workspace in which a Watch looks. A failure reads as nothing:
// no stamps at all, no names or no text.
type Tree interface {
	Root() string
	// Remote reports whether each look costs a round trip.
	Remote() bool
	// Hides reports whether a path is not the workspace's to see.
	Hides(path string) bool
	Stamps(paths []string) []Stamp
	List(folder string) (files, folders []string)
	// Search lists the files at any depth that rg's globs select.
	Search(globs []string) []string
	Read(file string) []byte
}

// Need says how much a Refresh must know.
type Need struct {
	// AsOf is the time of the text to mask. Where an alarm covers the folders,
	// files are learnt as they are now, which then costs no more.
	AsOf time.Time
	// Whole waits for a search of the whole tree, as the text may be any file's.
	Whole bool
	// Files count wherever they lie.
	Files []string
}

// Watch keeps a masker up to date with one workspace's .env files, by looking
// only when something is about to be masked. Its zero value is ready.
//
// An alarm tells it of new files. Without one it compares the times of the
// shallow folders, and now and then searches the rest.
type Watch struct {
	mu      sync.Mutex
	root    string
	files   map[string]Stamp
	swept   time.Time // when the last look at all it knows began
	cover   *cover    // nil without an alarm
	shallow shallow
	search  *search // the latest
	// dangling says that one of the files is a link to nothing. No alarm tells when its target comes.
	dangling bool
}

// Refresh learns the .env files.
func (w *Watch) Refresh(m *Masker, tree Tree, alarm *Alarm, need Need) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root != tree.Root() {
		w.begin(tree, alarm)
	}
	searched := w.collect(tree, need)
	// Even an alarm is not trusted for long, as a write through mapped memory raises none.
	stale := w.add(tree, need.Files, 2*maxEnvFiles) > 0 || searched || time.Since(w.swept) > sweepEvery
	if w.cover != nil && w.search.collected {
		found, changed, covered := w.cover.news()
		if covered {
			if w.add(tree, found, maxEnvFiles) > 0 || changed || stale || w.dangling && need.Whole {
				w.sweepCovered(m, tree)
			}
			return
		}
		w.cover, stale = nil, true
	}
	if !w.compare(m, tree, stale || !w.swept.After(need.AsOf)) {
		return
	}
	if w.shallow.full && w.search.due() {
		w.search = startSearch(w.search, func() []string { return tree.Search(searchGlobs()) })
		if w.collect(tree, need) {
			w.compare(m, tree, true)
		}
	}
}

func (w *Watch) begin(tree Tree, alarm *Alarm) {
	w.cover.release()
	w.root, w.files, w.swept = tree.Root(), map[string]Stamp{}, time.Time{}
	w.cover, w.search, w.shallow = nil, nil, newShallow(tree)
	if tree.Remote() {
		return
	}
	cover := alarm.cover(tree)
	w.cover, w.search = cover, startSearch(nil, func() []string {
		found, _, _ := cover.news() // if it is not covered, the next news say so again
		return found
	})
	w.search.walk = true
}

// Close gives the alarm's room back.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cover.release()
}

// add notes those of the paths that are new .env files, the shallow ones first, and counts them.
func (w *Watch) add(tree Tree, paths []string, limit int) (added int) {
	for _, path := range byDepth(paths) {
		// What is new at the top counts even when the list is full.
		fits := len(w.files) < limit || len(w.files) < 2*maxEnvFiles && depth(path) <= depth(w.root)+1
		if _, known := w.files[path]; fits && !known && IsEnvFile(path) && !tree.Hides(path) {
			w.files[path] = Stamp{}
			added++
		}
	}
	return added
}

func (w *Watch) sweepCovered(m *Masker, tree Tree) {
	w.swept, w.dangling = time.Now(), false
	files := slices.Collect(maps.Keys(w.files))
	w.cover.watchFiles(files) // first, so that no write slips between
	if !w.learnChanged(m, tree, files, tree.Stamps(files)) {
		w.swept = time.Time{}
	}
}

// learnChanged learns those of the files whose stamps are new, and reports whether it could read them all.
func (w *Watch) learnChanged(m *Masker, tree Tree, files []string, stamps []Stamp) (complete bool) {
	changed := map[string]Stamp{}
	for i, stamp := range stamps {
		switch file := files[i]; {
		case stamp == Stamp{} && !tree.Remote() && isLink(file):
			w.files[file], w.dangling = stamp, true
		case stamp == Stamp{}:
			delete(w.files, file)
		case stamp != w.files[file] && stamp.Size > 0 && stamp.Size <= maxEnvFileBytes:
			changed[file] = stamp
		}
	}
	order := byDepth(slices.Collect(maps.Keys(changed)))
	slices.Reverse(order) // the oldest values are the first to be forgotten
	complete = true
	for batch := range slices.Chunk(order, readsAtOnce) {
		var found []value
		for i, text := range all(batch, tree.Read) {
			if text == nil {
				complete = false
				continue
			}
			found, w.files[batch[i]] = append(found, envValues(text)...), changed[batch[i]]
		}
		m.add(found)
	}
	return complete
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// all asks about every path at once.
func all[T any](paths []string, ask func(string) T) []T {
	answers := make([]T, len(paths))
	var asking sync.WaitGroup
	for i, path := range paths {
		asking.Go(func() { answers[i] = ask(path) })
	}
	asking.Wait()
	return answers
}

func depth(path string) int { return strings.Count(path, "/") }

func byDepth(paths []string) []string {
	if len(paths) < 2 {
		return paths
	}
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return depth(a) - depth(b) })
}

func isProjectFolder(name string) bool { return !strings.Contains(skippedFolders, " "+name+" ") }

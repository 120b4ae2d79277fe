package history

import (
	"cmp"
	"context"
	"hash/maphash"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"codehands/policy/fault"
)

// foldersPerBatch is how many folders one call to the tree lists.
const foldersPerBatch = 256

// scan brings the checkpoint up to date with the tree. It needs the turn.
type scan struct {
	*History
	// blame receives the differences. Without it they are the owner's own.
	blame func(*ledger, []change)
	// started is when the work that gets the blame began, if that is known.
	started time.Time
	queue   []string
	// queued says of each folder ever in the queue whether it was listed then.
	queued map[string]bool
	// added holds the folders that this scan saw appear. The files of any
	// other folder that is listed for the first time were there all along.
	added        map[string]bool
	newlyIgnored []string
}

// visit is a look at one folder: at all its children, or only at some.
type visit struct {
	folder string
	found  []Info
	whole  bool
	listed bool
	was    []entry
	now    []entry // one for each of found
	// seen digests found. If the folder looked the same last time, there is nothing to compare.
	seen uint64
	same bool
	// withheld are the paths left as they were, because a file tool is changing them.
	withheld []string
}

func (h *History) newScan(blame func(*ledger, []change)) *scan {
	return &scan{History: h, blame: blame, queued: map[string]bool{}, added: map[string]bool{}}
}

// changed looks at whatever may have changed since the last scan.
func (s *scan) changed(ctx context.Context) error {
	var paths []string
	known := false
	if watcher, ok := s.tree.(Watcher); ok {
		paths, known = watcher.Changed()
	} else if s.finder != nil {
		var err error
		if known, err = s.sweep(ctx); err != nil {
			s.rescan = true
			return err
		}
	}
	paths, s.skipped = append(paths, s.skipped...), nil
	if known && !s.rescan {
		return s.paths(ctx, paths)
	}
	s.rescan = false
	s.mu.Lock()
	s.enqueue(".")
	for _, folder := range slices.SortedFunc(maps.Keys(s.log.folders), parentsFirst) {
		s.enqueue(folder) // known in advance, so a remote tree is listed in few round trips
	}
	s.mu.Unlock()
	return s.paths(ctx, nil)
}

// paths looks at the given paths, at all below them and at the queued folders.
func (s *scan) paths(ctx context.Context, paths []string) error {
	err := s.visitPaths(ctx, paths)
	for err == nil && len(s.queue) > 0 {
		batch := s.queue[:min(len(s.queue), foldersPerBatch)]
		s.queue = s.queue[len(batch):]
		err = s.visitFolders(ctx, batch)
	}
	s.rescan = s.rescan || err != nil
	switch full := fault.Is(err, fault.LimitReached); {
	case len(s.newlyIgnored) == 0 || err != nil && !full:
		return err
	case full && s.forgetIgnored() == nil:
		return s.newScan(s.blame).changed(ctx) // ignoring a folder may have made room
	}
	return cmp.Or(err, s.forgetIgnored())
}

// enqueue needs mu.
func (s *scan) enqueue(folder string) {
	if _, already := s.queued[folder]; !already {
		s.queued[folder] = s.log.lists(folder)
		s.queue = append(s.queue, folder)
	}
}

func (s *scan) visitPaths(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	infos, err := s.tree.Stat(ctx, s.nearestListed(paths))
	if err != nil {
		return err
	}
	return s.visitInfos(ctx, infos)
}

// visitInfos takes children of listed folders.
func (s *scan) visitInfos(ctx context.Context, infos []Info) error {
	byFolder := map[string][]Info{}
	for _, info := range infos {
		folder, _ := split(info.Path)
		byFolder[folder] = append(byFolder[folder], info)
	}
	var visits []*visit
	for _, folder := range slices.SortedFunc(maps.Keys(byFolder), parentsFirst) {
		visits = append(visits, &visit{folder: folder, found: byFolder[folder]})
	}
	return s.visit(ctx, visits)
}

// nearestListed replaces each path by the child of a listed folder that leads to it.
func (s *scan) nearestListed(paths []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var nearest []string
	for _, file := range paths {
		for folder, _ := split(file); folder != "." && !s.log.lists(folder); folder, _ = split(file) {
			file = folder
		}
		if file == "." || !s.log.lists(".") {
			s.enqueue(".")
		} else {
			nearest = append(nearest, file)
		}
	}
	slices.Sort(nearest)
	return slices.Compact(nearest)
}

func (s *scan) visitFolders(ctx context.Context, folders []string) error {
	listings, err := s.tree.List(ctx, folders)
	if err != nil {
		return err
	}
	var visits []*visit
	for i, listing := range listings {
		if listing.Readable {
			visits = append(visits, &visit{folder: folders[i], found: listing.Children, whole: true, seen: s.digestOf(listing.Children)})
		} else if folders[i] == "." {
			return fault.New(CheckpointFailed, "the workspace's folder cannot be listed, so nothing in it could be undone; ask the owner to check that it exists and is readable")
		}
	}
	return s.visit(ctx, visits)
}

// digestOf returns zero if a file is too fresh for its stamp to be trusted. It
// is the same in any order, so an unchanged folder need not be sorted.
func (s *scan) digestOf(children []Info) uint64 {
	sum := uint64(1)
	for _, child := range children {
		if child.Fresh {
			return 0
		}
		sum += stampOf(int64(maphash.String(s.seed, child.Path)), int64(child.Stamp))
	}
	return sum
}

// visit reads the files that may have changed, all in one call to the tree,
// and then updates each folder, parents first.
func (s *scan) visit(ctx context.Context, visits []*visit) error {
	var wanted []Info
	var into []*entry
	s.mu.Lock()
	room, full := s.limits.TreeBytes-s.log.bytes, s.log.entries > s.limits.TreeEntries
	s.mu.Unlock()
	for _, v := range visits {
		if err := s.load(v); err != nil {
			return err
		}
		if full && !v.listed {
			return fault.New(fault.LimitReached, "the workspace has over %d files outside ignored folders, too many to keep for undo; "+
				"add its bulk folders to .gitignore, or ask the owner for a smaller workspace", s.limits.TreeEntries)
		}
		for i := range v.now {
			info := v.found[i]
			was, known := s.compare(v, i)
			if !known && info.Size <= s.limits.FileBytes && (was.at != 0 || info.Size <= room || was.name == ignoreFile) {
				wanted, into = append(wanted, info), append(into, &v.now[i])
				room -= info.Size - was.size
			}
		}
	}
	err := s.tree.Read(ctx, wanted, func(i int, size int64, content io.Reader) error {
		if size > s.limits.FileBytes {
			return nil
		}
		return s.blobs.put(&into[i].version, size, content)
	})
	if err != nil {
		return err
	}
	for _, file := range into {
		if file.at == 0 {
			file.stamp = 0 // try again next time
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range visits {
		if err := s.merge(v); err != nil {
			return err
		}
	}
	return s.log.flush()
}

func (s *scan) load(v *visit) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.seen != 0 && v.seen == s.log.folders[v.folder].seen {
		v.listed, v.same = true, true
		return nil
	}
	v.found = sortInfos(v.found)
	v.was, v.listed, err = s.log.listing(v.folder)
	v.now = make([]entry, len(v.found))
	return err
}

// compare fills in an entry, and reports whether that needed no reading.
func (s *scan) compare(v *visit, i int) (was entry, known bool) {
	info := v.found[i]
	_, name := split(info.Path)
	was = lookUp(v.was, name)
	v.now[i] = entry{name: name, version: unread(info)}
	if !info.Fresh && info.Kind != Absent {
		v.now[i].stamp = info.Stamp
	}
	if !hasContent(info.Kind) {
		return was, true
	}
	if was.kind == info.Kind && was.stamp == info.Stamp && (was.at == 0 || s.blobs.holds(was.version)) {
		v.now[i] = was
		return was, true
	}
	return was, false
}

func lookUp(entries []entry, name string) entry {
	if i, found := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return entries[i]
	}
	return entry{name: name}
}

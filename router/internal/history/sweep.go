package history

import (
	"context"
	"slices"
)

// maxSwept is the most changed paths that are followed up one by one.
const maxSwept = 10_000

// sweep visits what has changed on another machine, without describing the
// rest. If known is false, everything must still be looked at.
func (s *scan) sweep(ctx context.Context) (known bool, err error) {
	// find fails on a folder that has gone, which the second route leaves out.
	for try := 0; try < 2 && !s.rescan && s.finder.test != ""; try++ {
		s.mu.Lock()
		route, err := s.log.routeFor(s.finder.finds, s.finder.Forbidden)
		s.mu.Unlock()
		if err != nil {
			return false, err
		} else if route.crossesDevices {
			break
		}
		found, whole, err := s.finder.newer(ctx, route)
		if err != nil {
			return false, err
		} else if len(found) > maxSwept {
			break
		}
		readable, err := s.visitFound(ctx, found)
		if err != nil || whole && readable {
			return true, err
		} else if whole {
			break
		}
	}
	return false, s.finder.start(ctx)
}

// visitFound turns the paths with a new change time into those that a watcher
// would name. A folder has one when a name in it came, went or was replaced.
func (s *scan) visitFound(ctx context.Context, found []Info) (readable bool, err error) {
	s.mu.Lock()
	folders := slices.DeleteFunc(foldersAmong(found), func(folder string) bool { return !s.log.lists(folder) })
	s.mu.Unlock()
	listings, err := s.tree.List(ctx, folders)
	if err != nil || slices.ContainsFunc(listings, func(l Listing) bool { return !l.Readable }) {
		return false, err
	}
	touched, err := s.touched(found, folders, listings)
	if err != nil {
		return false, err
	}
	return true, s.visitInfos(ctx, touched)
}

// touched leaves out the folders that are still the same ones, as all below a
// visited folder is looked at.
func (s *scan) touched(found []Info, folders []string, listings []Listing) (touched []Info, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := map[string][]entry{}
	entriesOf := func(folder string) []entry {
		if _, loaded := stored[folder]; !loaded && err == nil {
			stored[folder], _, err = s.log.listing(folder)
		}
		return stored[folder]
	}
	now := map[string]Info{}
	for _, info := range found {
		now[info.Path] = info
	}
	for i, folder := range folders {
		for _, was := range entriesOf(folder) {
			now[join(folder, was.name)] = Info{Path: join(folder, was.name)}
		}
		for _, child := range listings[i].Children {
			now[child.Path] = child
		}
	}
	delete(now, ".")
	for file, info := range now {
		folder, name := split(file)
		if !s.log.lists(folder) || info.Kind == Folder && s.log.lists(file) && info.Stamp == lookUp(entriesOf(folder), name).stamp {
			delete(now, file)
		}
	}
	for file, info := range now {
		if !slices.ContainsFunc(ancestors(file), func(folder string) bool { return now[folder].Path != "" }) {
			touched = append(touched, info)
		}
	}
	return touched, err
}

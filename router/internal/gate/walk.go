package gate

import (
	"context"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

const (
	// MaxWalkEntries bounds a walk, and so its time and memory.
	MaxWalkEntries = 200_000
	// foldersAtOnce is how many folders a walk lists together.
	foldersAtOnce = 8
	// foldersPerRound is how many it lists before it checks whether it has enough.
	foldersPerRound = 128
)

// WalkOptions bound a walk.
type WalkOptions struct {
	MaxDepth    int // 1 for a folder's own entries; 0 for any
	Enough      int // stop soon after this many entries; 0 for MaxWalkEntries
	FollowLinks bool
	// Skip leaves out a workspace-relative path, and all that is in it. It may be nil.
	Skip func(rel string) bool
}

// WalkEntry is a path that a walk found.
type WalkEntry struct {
	Path string `json:"path"` // relative to the workspace
	Kind string `json:"kind"`
}

// Walked is what a walk found: level by level, and by name within a folder.
type Walked struct {
	Entries    []WalkEntry
	Incomplete bool     // it stopped with folders left to list
	Unreadable []string // folders that could not be listed
}

// The kinds of a WalkEntry.
const (
	KindFile      = "file"
	KindDirectory = "directory"
	KindSymlink   = "symlink" // a link that leads nowhere, or to a folder and was not followed
)

// Walk lists all that is under a folder. It never leaves the workspace, and it
// follows no link to a folder that it has already been led to or that holds the link.
func (w *Workspace) Walk(ctx context.Context, dir policy.Path, options WalkOptions) (_ Walked, err error) {
	defer w.record("walk", dir.Rel(), &err)
	if options.Enough == 0 || options.Enough > MaxWalkEntries {
		options.Enough = MaxWalkEntries
	}
	if _, err := w.findFolder(ctx, dir.String()); err != nil {
		return Walked{}, err
	}
	walk := walker{w: w, options: options, queue: []folder{{resolved: dir.String(), shown: dir.Rel()}}, followed: map[string]bool{}}
	for err == nil && len(walk.queue) > 0 && len(walk.Entries) < options.Enough {
		err = walk.round(ctx)
	}
	walk.Incomplete = len(walk.queue) > 0
	return walk.Walked, err
}

type walker struct {
	Walked
	w        *Workspace
	options  WalkOptions
	queue    []folder
	followed map[string]bool
}

type folder struct {
	resolved, shown string
	depth           int
	entry           int // its place in Entries
}

func (k *walker) round(ctx context.Context) error {
	batch := k.queue[:min(len(k.queue), foldersPerRound)]
	k.queue = k.queue[len(batch):]
	failures := make([]error, len(batch))
	listings, err := k.w.inSandbox(ctx, func(l *lease) ([][]Entry, error) {
		listings := make([][]Entry, len(batch))
		var listing errgroup.Group
		listing.SetLimit(foldersAtOnce)
		for i, each := range batch {
			listing.Go(func() error {
				listings[i], failures[i] = l.entries(ctx, each.resolved)
				if fault.Is(failures[i], fault.PermissionDenied) || fault.Is(failures[i], fault.NotFound) {
					return nil
				}
				return failures[i]
			})
		}
		return listings, listing.Wait()
	})
	if err != nil {
		return err
	}
	byFolder := map[string][]Entry{}
	var unsure []string
	for i, parent := range batch {
		if failures[i] == nil {
			byFolder[parent.resolved] = listings[i]
			if k.w.linksIn(k.w.relative(parent.resolved)).mayBeLost(listings[i]) && !slices.Contains(unsure, parent.resolved) {
				unsure = append(unsure, parent.resolved)
			}
		} else if fault.Is(failures[i], fault.PermissionDenied) {
			k.Unreadable = append(k.Unreadable, parent.shown)
		}
	}
	if err := k.w.addLostLinks(ctx, byFolder, unsure); err != nil {
		return err
	}
	var inner []folder
	for _, parent := range batch {
		inner = append(inner, k.add(parent, byFolder[parent.resolved])...)
	}
	return k.enqueue(ctx, inner)
}

// add notes a folder's entries and returns those that look like folders.
func (k *walker) add(parent folder, entries []Entry) (inner []folder) {
	for _, entry := range entries {
		found := WalkEntry{Path: path.Join(parent.shown, entry.Name), Kind: KindFile}
		if !entry.IsFile && !entry.IsDirectory && !entry.IsSymlink || k.options.Skip != nil && k.options.Skip(found.Path) {
			continue
		}
		if entry.IsSymlink {
			found.Kind = KindSymlink
		} else if entry.IsDirectory {
			found.Kind = KindDirectory
			inner = append(inner, folder{resolved: parent.resolved + "/" + entry.Name, shown: found.Path, depth: parent.depth + 1, entry: len(k.Entries)})
		}
		k.Entries = append(k.Entries, found)
	}
	return inner
}

// enqueue tells folders from links, which a listing does not.
func (k *walker) enqueue(ctx context.Context, folders []folder) error {
	paths := make([]string, len(folders))
	for i, each := range folders {
		paths[i] = each.resolved
	}
	lookups, err := k.w.inSandbox(ctx, func(l *lease) ([]execclient.Lookup, error) { return l.MetadataBatch(ctx, paths, true) })
	for i, lookup := range lookups {
		each := folders[i]
		if lookup.IsSymlink && !k.follow(ctx, &each) {
			k.Entries[each.entry].Kind = KindSymlink
			continue
		}
		if k.w.Hides(k.w.relative(each.resolved)) || lookup.Err != nil {
			k.Unreadable = append(k.Unreadable, each.shown)
		} else if each.depth != k.options.MaxDepth {
			k.queue = append(k.queue, each)
		}
	}
	return err
}

func (k *walker) follow(ctx context.Context, link *folder) bool {
	if !k.options.FollowLinks {
		return false
	}
	target, err := k.w.Resolve(ctx, link.resolved)
	if err != nil || k.followed[target.String()] || k.w.System().Contains(target.String(), link.resolved) {
		return false
	}
	link.resolved, k.followed[target.String()] = target.String(), true
	return true
}

package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// Entry is one name in a folder. A link looks like its target.
type Entry = execclient.Entry

// List returns a folder's entries, sorted by name.
func (w *Workspace) List(ctx context.Context, path string) (_ policy.Path, _ []Entry, err error) {
	defer w.record("list", path, &err)
	found, links, err := w.findListed(ctx, path)
	if err != nil {
		return found.Path, nil, err
	}
	entries, err := w.entries(ctx, found.String())
	if err != nil || !links.mayBeLost(entries) {
		return found.Path, entries, err
	}
	listings := map[string][]Entry{found.String(): entries}
	err = w.addLostLinks(ctx, listings, []string{found.String()})
	return found.Path, listings[found.String()], err
}

// findListed is findFolder, spared for a folder that the checkpoint knows.
func (w *Workspace) findListed(ctx context.Context, path string) (target, linkHint, error) {
	if found, err := w.guess(ctx, path, policy.Read); err == nil {
		if links := w.linksIn(found.Rel()); links.known {
			return found, links, nil
		}
	}
	found, err := w.findFolder(ctx, path)
	return found, linkHint{}, err
}

func (w *Workspace) findFolder(ctx context.Context, path string) (target, error) {
	found, err := w.findExisting(ctx, path, policy.Read)
	if err == nil && !found.IsDirectory {
		err = fault.New(fault.NotADirectory, "%s is not a folder; read it with fs_readFile", found.Path)
	}
	return found, err
}

func (w *Workspace) entries(ctx context.Context, dir string) ([]Entry, error) {
	return w.inSandbox(ctx, func(l *lease) ([]Entry, error) { return l.entries(ctx, dir) })
}

func (l *lease) entries(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := l.ReadDirectory(ctx, dir)
	slices.SortFunc(entries, byName)
	return entries, err
}

func byName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

func lists(entries []Entry, name string) bool {
	_, listed := slices.BinarySearchFunc(entries, Entry{Name: name}, byName)
	return listed
}

// addLostLinks completes some sorted listings with the links that the executor
// leaves out: they lead nowhere, or to a place that the sandbox does not show.
func (w *Workspace) addLostLinks(ctx context.Context, listings map[string][]Entry, folders []string) error {
	if len(folders) == 0 || w.System() == policy.Windows { // there is no find
		return nil
	}
	find := slices.Concat([]string{"find"}, folders, []string{"-mindepth", "1", "-maxdepth", "1", "-type", "l", "-print0"})
	output, err := w.runReading(ctx, find...) // its exit code only says that a folder has gone
	grown := map[string][]Entry{}
	for _, link := range printedPaths(output) {
		dir, name := path.Dir(link), path.Base(link)
		if entries, asked := listings[dir]; asked && !lists(entries, name) {
			grown[dir] = append(grown[dir], Entry{Name: name, IsSymlink: true})
		}
	}
	for dir, links := range grown {
		listings[dir] = append(listings[dir], links...)
		slices.SortFunc(listings[dir], byName)
	}
	return err
}

// StatEntries describes some of a listed folder's entries, a link by its
// target. One that has gone is left zero.
func (w *Workspace) StatEntries(ctx context.Context, dir policy.Path, entries []Entry) ([]Metadata, error) {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = dir.String() + "/" + entry.Name
	}
	lookups, err := w.inSandbox(ctx, func(l *lease) ([]execclient.Lookup, error) { return l.MetadataBatch(ctx, paths, true) })
	described := make([]Metadata, len(lookups))
	for i, lookup := range lookups {
		described[i] = lookup.Metadata
	}
	return described, err
}

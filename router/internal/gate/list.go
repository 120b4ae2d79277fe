package gate

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"codehands/execclient"
	"codehands/policy"
)

// entriesWithLinks is entries with the links that the executor leaves out.
func (w *Workspace) entriesWithLinks(ctx context.Context, dir string) ([]Entry, error) {
	entries, err := w.entries(ctx, dir)
	if err != nil {
		return nil, err
	}
	listings := map[string][]Entry{dir: entries}
	err = w.addLostLinks(ctx, listings)
	return listings[dir], err
}

// addLostLinks completes sorted listings, by folder, with the links that lead
// nowhere or to a place that the sandbox does not show. That takes a process.
func (w *Workspace) addLostLinks(ctx context.Context, listings map[string][]Entry) error {
	var folders []string
	for dir, entries := range listings {
		if w.mayLackNames(dir, len(entries)) {
			folders = append(folders, dir)
		}
	}
	if len(folders) == 0 {
		return nil
	}
	find := slices.Concat([]string{"find"}, folders, []string{"-mindepth", "1", "-maxdepth", "1", "-type", "l", "-print0"})
	output, err := w.runFixed(ctx, execclient.SystemCommand(find...)) // its exit code only says that a folder has gone
	grown := map[string][]Entry{}
	for link := range strings.SplitSeq(string(output.Stdout), "\x00") {
		dir, entry := path.Dir(link), Entry{Name: path.Base(link), IsSymlink: true}
		if entries, asked := listings[dir]; asked {
			if _, listed := slices.BinarySearchFunc(entries, entry, byName); !listed {
				grown[dir] = append(grown[dir], entry)
			}
		}
	}
	for dir, links := range grown {
		listings[dir] = append(listings[dir], links...)
		slices.SortFunc(listings[dir], byName)
	}
	return err
}

func byName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

// mayLackNames spares the process on this machine, where a folder's names can be counted.
func (w *Workspace) mayLackNames(dir string, listed int) bool {
	if w.System() == policy.Windows {
		return false // there is no find
	} else if w.settings.Machine != "" {
		return true
	}
	folder, err := os.Open(dir + "/") // the slash refuses a pipe, which would block
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // too few only spare the process
	return len(names) > listed
}

package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// A find's work is counted in files. A folder costs as much as folderWork
	// of them, and less than leastShare is not worth a process.
	folderWork = 8
	leastShare = 2000
	// maxRouteBytes bounds the folders that a route names, and again those it skips.
	maxRouteBytes = maxArgumentBytes / 4
)

// route divides the checkpoint's folders among finds that run side by side. One
// alone would take as long as a git status, and a command needs two sweeps.
type route struct {
	// shares are walked whole. Of the opened folders above them, only the children are.
	shares [][]string
	opened []string
	// filter is a find expression that is always true, and stays out of ignored folders.
	filter []string
	// crossesDevices says that another file system is mounted in the tree.
	crossesDevices bool
}

func (l *ledger) routeFor(finds int, forbidden Forbidden) (*route, error) {
	if l.route != nil {
		return l.route, nil
	}
	r, skipped := &route{}, slices.Clone([]string(forbidden))
	work, below, listedNames := map[string]int{}, map[string][]string{}, map[string]bool{}
	for _, folder := range slices.Backward(slices.SortedFunc(maps.Keys(l.folders), parentsFirst)) {
		entries, _, err := l.listing(folder)
		if err != nil {
			return nil, err
		}
		work[folder] = folderWork + len(entries)
		for _, e := range entries {
			if e.kind != Folder {
				continue
			}
			if child := join(folder, e.name); l.lists(child) {
				work[folder] += work[child]
				below[folder], listedNames[e.name] = append(below[folder], child), true
				r.crossesDevices = r.crossesDevices || e.stamp == 0
			} else {
				skipped = append(skipped, child)
			}
		}
	}
	r.skip(skipped, listedNames)
	r.divide(max(1, min(finds, work["."]/leastShare)), work, below)
	l.route = r
	return r, nil
}

// skip goes by name where it can, as a tree may have a thousand __pycache__.
// A folder that does not fit is walked for nothing.
func (r *route) skip(folders []string, listedNames map[string]bool) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	var tests []string
	named, size := map[string]bool{}, 0
	for _, folder := range slices.Backward(folders) {
		_, name := split(folder)
		switch {
		case named[name] || size > maxRouteBytes:
			continue
		case listedNames[name]:
			tests = append(tests, "-o", "-path", literal.Replace(asArgument(folder)))
		default:
			named[name], tests = true, append(tests, "-o", "-name", literal.Replace(name))
		}
		size += len(folder) + 32
	}
	if len(tests) > 0 {
		r.filter = slices.Concat([]string{"(", "!", "-type", "d", "-o", "!", "("}, tests[1:], []string{")", "-o", "-prune", ")"})
	}
}

// divide opens the largest folder until the rest can be shared out evenly.
func (r *route) divide(finds int, work map[string]int, below map[string][]string) {
	parts, size := []string{"."}, 0
	for finds > 1 && work[parts[0]] > work["."]/finds {
		largest := parts[0]
		if size += len(strings.Join(below[largest], "'./' ")); size > maxRouteBytes || len(below[largest]) == 0 {
			break
		}
		r.opened, parts = append(r.opened, largest), append(parts[1:], below[largest]...)
		slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(work[b], work[a]) })
	}
	r.shares = make([][]string, min(finds, len(parts)))
	loads := make([]int, len(r.shares))
	if len(r.opened) > 0 {
		loads[0] = leastShare / 2 // the find for the opened folders runs there too
	}
	for _, part := range parts {
		lightest := slices.Index(loads, slices.Min(loads))
		r.shares[lightest], loads[lightest] = append(r.shares[lightest], part), loads[lightest]+work[part]
	}
	r.shares = slices.DeleteFunc(r.shares, func(share []string) bool { return len(share) == 0 })
}

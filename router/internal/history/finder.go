package history

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"codehands/execclient"
)

// finder asks another machine for the paths whose change time is recent. No
// program can set that time, and every write, link and chmod renews it.
type finder struct {
	Remote
	// test is the find option for change times, or empty if they are of no use here.
	test string
	// finds is how many run side by side.
	finds int
	root  sighting
	// Changes are known up to since. The machine last gave its time as now, and ours was then heard.
	since, now, heard time.Time
	// handled is what was found last time, and has been looked at since it last changed.
	handled map[sighting]bool
}

const (
	maxFinds = 4
	// findSlack covers coarse file times, and a clock set back by too little to notice.
	findSlack = 3 * time.Second
	findDate  = "2006-01-02 15:04:05 UTC"
)

// probeScript marks the number of processors and the test that find has, but
// only on a file system whose times come from this machine's clock: ext4, XFS,
// Btrfs, ZFS, tmpfs, overlay, F2FS, bcachefs or APFS.
const probeScript = `exec 2>/dev/null
if case $(stat -f -c %t .) in
	ef53 | 58465342 | 9123683e | 2fc12fc1 | 1021994 | 794c7630 | f2f52010 | ca451a4e) ;;
	*) [ -n "$(find . -prune -fstype apfs)" ] ;;
esac; then
	mark "$(nproc || getconf _NPROCESSORS_ONLN || echo 1)"
	if find . -prune -newerct '2001-01-01 00:00:00 UTC' >/dev/null; then mark -newerct
	elif find . -prune -cmin -1 >/dev/null; then mark -cmin; fi
fi`

// start is called before everything is looked at.
func (f *finder) start(ctx context.Context) error {
	said, err := f.stat(ctx, probeScript, nil)
	*f = finder{Remote: f.Remote, root: said.root, since: said.now, now: said.now, heard: said.heard}
	if len(said.marked) == 2 && slices.Contains([]string{"-newerct", "-cmin"}, said.marked[1]) {
		processors, _ := strconv.Atoi(said.marked[0])
		f.test, f.finds = said.marked[1], max(1, min(processors, maxFinds))
	}
	return err
}

// newer describes the paths changed since it last found them all, and says
// whether it did so this time. They must be looked at before the next call.
func (f *finder) newer(ctx context.Context, route *route) (found []Info, whole bool, err error) {
	from, asked := f.since.Add(-findSlack), time.Now()
	limit := from.UTC().Format(findDate)
	// BusyBox can only count whole minutes back from the moment it sees a file.
	window := (f.now.Sub(from) + asked.Round(0).Sub(f.heard) + 10*time.Second).Truncate(time.Minute) + time.Minute
	if f.test == "-cmin" {
		limit = fmt.Sprint(-int(window.Minutes()))
	}
	script, finds := route.script()
	said, err := f.stat(ctx, script, slices.Concat(route.filter, []string{f.test, limit}))
	if err != nil {
		return nil, false, err
	}
	setBack := said.now.Sub(f.now) < asked.Sub(f.heard)-time.Second
	outrun := f.test == "-cmin" && said.now.Sub(from)+time.Second > window
	if setBack || outrun || said.root.inode != f.root.inode || said.root.device != f.root.device {
		f.test = ""
		return nil, false, nil
	}
	handled := map[sighting]bool{}
	for _, r := range said.found {
		if handled[r] = !said.fresh(r); !f.handled[r] {
			found = append(found, said.describe(r))
		}
	}
	if whole = len(said.marked) == finds; whole {
		f.since, f.handled = said.now.Add(-time.Since(asked)), handled
	}
	f.now, f.heard = said.now, said.heard
	return found, whole, nil
}

// script runs the finds side by side, and each marks its success. They form a
// pipeline, in which each passes on the output of those before it after its own.
func (r *route) script() (script string, finds int) {
	find := func(folders []string, options string) string {
		finds++
		starts := make([]string, len(folders))
		for i, folder := range folders {
			starts[i] = asArgument(folder)
		}
		return "find " + execclient.Quote(starts...) + options + ` "$@" -exec stat $flag "$format" {} + && mark .; `
	}
	script = "exec 2>/dev/null; { " + find(r.shares[0], "")
	if len(r.opened) > 0 {
		script += find(r.opened, " -maxdepth 1")
	}
	for _, share := range r.shares[1:] {
		script += "} | { " + find(share, "") + "cat; "
	}
	return script + "}; true", finds
}

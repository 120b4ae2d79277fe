package history

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"
)

// statPrelude defines the arguments that make stat print a record, and prints
// that of the root: "mode size inode device names mtime ctime birth path". No
// path holds the "//" that ends a record. mark prints a record of mode 0.
const statPrelude = `export LC_ALL=C
flag=-c format='%f %s %i %d %h %.9Y %.9Z %.9W %n//'
stat $flag "$format" . 2>/dev/null || { flag=-f format='%Xp %z %i %d %l %m %c 0 %N//'; stat $flag "$format" .; } || exit
mark() { printf '0 0 0 0 0 0 0 0 %s//\n' "$1"; }
`

// statEnding prints the time. It comes last, so whatever is read next is read after it.
const statEnding = ` && date +%s.%N`

// fineTick is how far a file time with a fraction can lag behind the clock.
const fineTick = 20 * time.Millisecond

// report is what a script says between statPrelude and statEnding.
type report struct {
	// now is by the machine's clock, and heard by ours.
	now, heard time.Time
	root       sighting
	found      []sighting
	marked     []string
}

// sighting is one path as stat describes it. Times are in nanoseconds.
type sighting struct {
	path                   string
	device                 string
	mode, size, inode      int64
	linked                 bool
	written, changed, born int64
}

func parseReport(output string) (said report, err error) {
	lines := strings.Split(output, "//\n")
	now, err := parseTime(strings.TrimSpace(lines[len(lines)-1]))
	if err != nil || len(lines) < 2 {
		return report{}, errors.New("the machine's listing of files is incomplete")
	}
	said.now, said.heard = time.Unix(0, now), time.Now()
	for i, line := range lines[:len(lines)-1] {
		switch r, valid := parseSighting(line); {
		case !valid:
			return report{}, fmt.Errorf("stat printed %.200q", line)
		case i == 0:
			said.root = r
		case r.mode == 0:
			said.marked = append(said.marked, r.path)
		default:
			said.found = append(said.found, r)
		}
	}
	return said, nil
}

func parseSighting(line string) (r sighting, valid bool) {
	fields := strings.SplitN(line, " ", 9)
	if len(fields) < 9 {
		return r, false
	}
	var failures [5]error
	var inode uint64 // it can need all 64 bits
	r.mode, failures[0] = strconv.ParseInt(fields[0], 16, 64)
	r.size, failures[1] = strconv.ParseInt(fields[1], 10, 64)
	inode, failures[2] = strconv.ParseUint(fields[2], 10, 64)
	r.written, failures[3] = parseTime(fields[5])
	r.changed, failures[4] = parseTime(fields[6])
	r.born, _ = parseTime(fields[7]) // only GNU's stat has it
	r.inode, r.device, r.linked, r.path = int64(inode), fields[3], fields[4] != "1", strings.TrimPrefix(fields[8], "./")
	return r, failures == [5]error{} && r.size >= 0 && fs.ValidPath(strings.ToValidUTF8(r.path, "?"))
}

// parseTime reads seconds, and nine digits of a fraction if the tool can print them.
func parseTime(field string) (int64, error) {
	whole, fraction, _ := strings.Cut(field, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	nanoseconds, _ := strconv.ParseUint(fraction, 10, 32)
	return seconds*int64(time.Second) + int64(nanoseconds), err
}

func (said report) fresh(r sighting) bool { return ageOf(r.changed, said.now) < fineTick }

func (said report) describe(r sighting) Info {
	info := Info{Path: r.path, Kind: kindOfPOSIX(r.mode), Mode: fromPOSIX(r.mode)}
	if info.Kind != Folder {
		info.Size, info.Written, info.Age = r.size, r.written, ageOf(r.written, said.now)
		info.Stamp, info.Fresh = stampOf(r.mode, r.size, r.inode, r.written, r.changed), said.fresh(r)
		info.Linked, info.Special = r.linked, info.Kind == Absent
		if r.born != 0 {
			info.Born = said.heard.Add(-ageOf(r.born, said.now)).UnixNano()
		}
	} else if r.device == said.root.device { // one on another file system has no stamp
		info.Stamp = stampOf(r.mode, r.inode)
	}
	return info
}

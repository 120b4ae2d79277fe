package repo

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"codehands/policy/fault"
)

const (
	// Taking all that rg prints beats counting first until there is this much,
	// plus a little for each millisecond that starting again would waste.
	directBytes, directBytesPerMs, maxDirectBytes = 256 << 10, 4 << 10, 8 << 20
	// maxNamesBytes keeps a command line within the limit on Windows.
	maxNamesBytes = 24 << 10
	maxLineBytes  = 300
	// maxSkip bounds how far into one file's matches a page may start, since rg must print all those before it.
	maxSkip = 1_000_000
)

var errTooManyLines = errors.New("too many lines to collect")

// row is a line that rg printed.
type row struct {
	line   int
	column int   // from 1; 0 for a context line
	offset int64 // of the line
	text   string
}

func (r row) isMatch() bool { return r.column > 0 }

// parseRow reads "line:column:offset:text" or, for context, "line-offset-text".
func parseRow(rest []byte) (parsed row, ok bool) {
	end := bytes.IndexAny(rest, ":-")
	if end < 0 {
		return parsed, false
	}
	separator, count := rest[end:end+1], 3
	if separator[0] == ':' {
		count = 4
	}
	fields := bytes.SplitN(rest, separator, count)
	if len(fields) < count {
		return parsed, false
	}
	var errs [3]error
	parsed.line, errs[0] = strconv.Atoi(string(fields[0]))
	parsed.offset, errs[1] = strconv.ParseInt(string(fields[count-2]), 10, 64)
	if count == 4 {
		parsed.column, errs[2] = strconv.Atoi(string(fields[1]))
	}
	parsed.text = string(bytes.TrimSuffix(fields[count-1], []byte("\r")))
	return parsed, errors.Join(errs[:]...) == nil && parsed.offset >= 0
}

func (s Search) lineFlags() []string {
	return append(s.flags(), "--no-heading", "--line-number", "--column", "--byte-offset", "--no-context-separator",
		"--max-columns="+strconv.Itoa(maxLineBytes), "--context="+strconv.Itoa(s.ContextLines))
}

// searchLines collects every match if there are few. Otherwise it counts them
// by file, and fetches only the lines of the page.
func (r *ripgrep) searchLines(ctx context.Context, s Search) (found, error) {
	rows := map[string][]row{}
	size, start := 0, time.Now()
	err := r.run(ctx, byFile(func(printed, rest []byte) error {
		if size += len(printed) + len(rest); size > min(directBytes+directBytesPerMs*int(time.Since(start).Milliseconds()), maxDirectBytes) {
			return errTooManyLines
		}
		rel, wanted := r.accept(printed)
		if parsed, ok := parseRow(rest); ok && wanted {
			rows[rel] = append(rows[rel], parsed)
		} else if rest == nil && wanted {
			delete(rows, rel) // it turned out to be binary, and a count would leave it out too
			r.binary++
		}
		return nil
	}), s.lineFlags())
	if errors.Is(err, errTooManyLines) {
		return r.countThenFetch(ctx, s)
	}
	total := 0
	for _, inFile := range rows {
		for _, each := range inFile {
			if each.isMatch() {
				total++
			}
		}
	}
	return found{part: r.present(ctx, rows, r.Offset, s.ContextLines), items: total}, err
}

func (r *ripgrep) countThenFetch(ctx context.Context, s Search) (found, error) {
	counts := firstPaths{keep: r.Offset + r.Limit}
	if err := r.count(ctx, s, &counts); err != nil {
		return found{}, err
	}
	files, skip := filesOfPage(counts.sorted(), r.Offset, r.Limit)
	if len(files) == 0 {
		return found{items: counts.lines}, nil
	} else if skip > maxSkip {
		return found{}, fault.New(fault.LimitReached, "this offset is over %d matches into %s; narrow the query, or read the file's end with fs_readFile and a negative fromLine", maxSkip, files[0])
	}
	// The matches just before the page may be the context of its first.
	drop := max(skip-s.ContextLines-1, 0)
	rows, left := map[string][]row{}, drop
	flags := append(s.lineFlags(), "--max-count="+strconv.Itoa(skip+r.Limit+s.ContextLines))
	err := r.run(ctx, byFile(func(printed, rest []byte) error {
		rel, wanted := r.accept(printed)
		switch parsed, ok := parseRow(rest); {
		case !ok || !wanted:
		case rel != files[0] || left == 0:
			rows[rel] = append(rows[rel], parsed)
		case parsed.isMatch():
			left--
		}
		return nil
	}), flags, files...)
	return found{part: r.present(ctx, rows, skip-drop, s.ContextLines), items: counts.lines}, err
}

// filesOfPage returns the files that hold a page of matches, and how many of the first one's come before it.
func filesOfPage(counts []Match, offset, limit int) (files []string, skip int) {
	names := 0
	for _, file := range counts {
		if len(files) == 0 && offset >= file.Count {
			offset -= file.Count
			continue
		}
		files = append(files, file.Path)
		limit -= file.Count
		if names += len(file.Path); limit+offset <= 0 || names > maxNamesBytes {
			break
		}
	}
	return files, offset
}

// present returns a page of the matches among the rows, after the first skip.
func (r *ripgrep) present(ctx context.Context, rows map[string][]row, skip, contextLines int) []Match {
	var matches []Match
	weight := 0
	for _, rel := range slices.Sorted(maps.Keys(rows)) {
		file := excerpts{query: r.Query, rel: rel, rows: rows[rel]}
		for i, each := range file.rows {
			if !each.isMatch() || len(matches) == r.Limit || weight > maxPageWeight {
				continue
			}
			if skip--; skip < 0 {
				matches = append(matches, file.match(ctx, i, contextLines))
				weight += matches[len(matches)-1].weight()
			}
		}
		file.close()
	}
	return matches
}

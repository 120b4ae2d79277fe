package repo

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"

	"codehands/policy/fault"
	"codehands/router/internal/regex"
	"codehands/router/internal/secrets"
	"codehands/router/internal/window"
)

const maxQueryBytes = 4096

// Search is what to look for.
type Search struct {
	Query         string `json:"query,omitzero"`
	SearchIn      string `json:"searchIn" default:"content" enum:"content,path"`
	PatternType   string `json:"patternType" default:"literal" enum:"literal,regex,glob"`
	CaseSensitive bool   `json:"caseSensitive,omitzero"`
	Glob          string `json:"glob,omitzero" doc:"Only these files"`
	ContextLines  int    `json:"contextLines,omitzero" max:"100"`
	Output        string `json:"output" default:"matches" enum:"matches,files,count"`
}

// Match is a line or a file that a search found.
type Match struct {
	Path    string  `json:"path"`
	Line    int     `json:"line,omitzero"`
	Text    *string `json:"text,omitzero" doc:"A long line is clipped around its match"`
	Context string  `json:"context,omitzero" doc:"The line and those around it, numbered"`
	Count   int     `json:"count,omitzero" doc:"Matching lines, for output count"`
}

func (m Match) weight() int {
	weight := len(`{"path":"","line":1234,"text":""},`) + window.Weight(m.Path) + window.Weight(m.Context)
	if m.Text != nil {
		weight += window.Weight(*m.Text)
	}
	return weight
}

func (s Search) validate() error {
	switch {
	case s.Query == "":
		return fault.New(fault.InvalidArgument, "search needs a query; to list files by name, pass a glob such as *.go as query, with patternType glob")
	case len(s.Query) > maxQueryBytes || len(s.Glob) > maxQueryBytes:
		return fault.New(fault.TooLarge, "query and glob may each have %d bytes; search for a shorter part", maxQueryBytes)
	case strings.ContainsAny(s.Query+s.Glob, "\n\x00"):
		return fault.New(fault.InvalidArgument, "a search matches within one line of text; search for one line and pass contextLines")
	case secrets.HasPlaceholder([]byte(s.Query)):
		return fault.New(secrets.Misplaced, "files hold the secret, not its placeholder; use mode scan to find secrets")
	}
	return nil
}

// Search returns a page of matches, ordered by path and line.
func (q Query) Search(ctx context.Context, s Search) (matches []Match, page Page, err error) {
	if err := s.validate(); err != nil {
		return nil, page, err
	}
	if q, err = q.reachingIn(ctx); err != nil {
		return nil, page, err
	}
	r, err := newRipgrep(ctx, q)
	if err != nil {
		return nil, page, err
	}
	if r.glob, err = parseGlob(strings.TrimPrefix(s.Glob, q.Workspace.Root()+"/")); err != nil {
		return nil, page, err
	}
	ctx, cancel := context.WithCancel(ctx)
	skipNote := r.startSkipNote(ctx)
	defer skipNote()
	defer cancel()

	found, err := r.search(ctx, s)
	if err != nil {
		return nil, page, err
	}
	matches, page.NextOffset = q.fit(found.part, found.items, Match.weight)
	if page.Total = found.items; s.Output == "count" && found.lines > 0 {
		page.Total = found.lines
	}
	if note := skipNote(); note != "" {
		page.Notes = append(page.Notes, note)
	}
	if page.Total == 0 {
		s.explainNothing(&page)
	}
	r.addNotes(&page)
	return matches, page, nil
}

// explainNothing names the usual slips behind a search that finds nothing.
func (s Search) explainNothing(page *Page) {
	if s.PatternType == "literal" && (strings.ContainsAny(s.Query, `|*\`) || s.Query[0] == '^') {
		page.note("The query was taken literally; for a pattern, set patternType.")
	}
	if s.PatternType == "glob" && s.SearchIn == "content" {
		page.note("A glob is matched with paths; to search in files, use patternType literal or regex.")
	}
	if s.Glob != "" && (!strings.ContainsAny(s.Glob, "*./!") || strings.ContainsAny(s.Glob, ",| ") && !strings.Contains(s.Glob, "{")) {
		page.note("glob is one pattern for whole file names, such as *.{ts,tsx} or src/**.")
	}
}

// found is the asked-for part of a list of so many items.
type found struct {
	part         []Match
	items, lines int
}

func (r *ripgrep) search(ctx context.Context, s Search) (found, error) {
	files := firstPaths{keep: r.Offset + r.Limit}
	var err error
	switch {
	case s.SearchIn == "path" || s.PatternType == "glob":
		err = r.searchPaths(ctx, s, &files)
	case s.Output == "files":
		err = r.list(ctx, append(s.flags(), "--files-with-matches"), func(rel string) { files.add(Match{Path: rel}) })
	case s.Output == "count":
		err = r.count(ctx, s, &files)
	default:
		return r.searchLines(ctx, s)
	}
	return found{r.part(files.sorted()), files.files, files.lines}, err
}

func (s Search) flags() []string {
	flags := []string{"--regexp", s.Query, "--with-filename", "--regex-size-limit=10M"}
	if s.PatternType == "literal" {
		flags = append(flags, "--fixed-strings")
	} else {
		flags = append(flags, "--crlf")
	}
	if !s.CaseSensitive {
		flags = append(flags, "--ignore-case")
	}
	return flags
}

func (r *ripgrep) count(ctx context.Context, s Search, files *firstPaths) error {
	counted, matched := 0, 0
	counts := byFile(func(printed, rest []byte) error {
		counted++
		count, err := strconv.Atoi(string(bytes.TrimSpace(rest)))
		if rel, ok := r.accept(printed); ok && err == nil {
			files.add(Match{Path: rel, Count: count})
		}
		return nil
	})
	// rg prints no count for a file in which it meets a NUL, but its statistics include that file.
	statistics := each('\n', func(line []byte) {
		if number, ok := bytes.CutSuffix(line, []byte(" files contained matches")); ok {
			matched, _ = strconv.Atoi(string(number))
		}
	})
	err := r.run(ctx, io.MultiWriter(counts, statistics), append(s.flags(), "--count", "--stats"))
	if r.binary = 0; err == nil && matched > counted { // the glob may leave those out anyway
		r.binary = -files.files
		err = r.list(ctx, append(s.flags(), "--files-with-matches"), func(string) { r.binary++ })
	}
	return err
}

// byFile returns a writer for rg's lines of the form path, NUL, rest. A path may hold a newline.
func byFile(visit func(path, rest []byte) error) *records {
	var pending []byte
	return &records{terminator: '\n', visit: func(record []byte) error {
		if len(pending) > 0 {
			record, pending = append(pending, record...), nil
		}
		if path, rest, ok := bytes.Cut(record, []byte{0}); ok {
			return visit(path, rest)
		}
		if path, _, ok := bytes.Cut(record, []byte(": WARNING: stopped searching binary file")); ok {
			return visit(path, nil)
		}
		if len(record) < maxQueryBytes {
			pending = append(bytes.Clone(record), '\n')
		}
		return nil
	}}
}

func (r *ripgrep) searchPaths(ctx context.Context, s Search, files *firstPaths) error {
	matches, err := s.pathMatcher(ctx, r.Path.Rel())
	if err != nil {
		return err
	}
	err = r.list(ctx, []string{"--files"}, func(rel string) {
		if ctx.Err() == nil && matches(rel) {
			files.add(Match{Path: rel})
		}
	})
	return cmp.Or(err, ctx.Err())
}

func (s Search) pathMatcher(ctx context.Context, dir string) (func(rel string) bool, error) {
	fold, flags := strings.ToLower, "(?i)"
	if s.CaseSensitive {
		fold, flags = func(text string) string { return text }, ""
	}
	switch s.PatternType {
	case "glob":
		g, err := parseGlob(fold(s.Query))
		return func(rel string) bool { return g.matches(fold(dir), fold(rel)) }, err
	case "regex":
		expression, err := regex.Compile(flags, s.Query)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "query %v, or use patternType literal or glob", err)
		}
		return func(rel string) bool {
			found, _ := expression.Match(ctx, []byte(rel)) // searchPaths reports the end of ctx
			return found
		}, nil
	}
	query := fold(s.Query)
	return func(rel string) bool { return strings.Contains(fold(rel), query) }, nil
}

package patchhelper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"codehands/policy/fault"
)

// InvalidPatch is the code for a patch that cannot be parsed.
const InvalidPatch fault.Code = "INVALID_PATCH"

// Operation is what a patch does to a file.
type Operation string

// The operations.
const (
	Add    Operation = "add"
	Update Operation = "update"
	Delete Operation = "delete"
	Move   Operation = "move"
)

// FilePatch is the part of a patch that concerns one file.
type FilePatch struct {
	Operation Operation
	Path      string
	MovePath  string
	Content   string // of an added file
	// Executable is set if a git diff gives the file a mode other than the one it would have.
	Executable *bool
	hunks      []hunk
}

type hunk struct {
	anchors []string // lines to pass, in order, before looking for the hunk
	lines   []hunkLine
	atEnd   bool

	// Only a unified diff says these.
	heading                          string // what follows @@ and any numbers; it may be anything
	numbered                         bool
	index                            int // of the first old line
	oldUnterminated, newUnterminated bool
}

type hunkLine struct {
	kind byte // ' ', '-' or '+'
	text string
}

// side returns the hunk's lines but for those of one kind.
func (h hunk) side(without byte) []string {
	var lines []string
	for _, line := range h.lines {
		if line.kind != without {
			lines = append(lines, line.text)
		}
	}
	return lines
}

// Parse reads a patch in Codex's format or a unified diff, of at most maxFiles files.
func Parse(patch string, maxFiles int) ([]FilePatch, error) {
	if countLines(patch) > maxSentLines {
		return nil, tooManyLines("the patch", maxSentLines, "split it, or write whole files with fs_writeFile")
	}
	var files []FilePatch
	count := 0
	err := parse(patch, func(file FilePatch) {
		if count++; count <= maxFiles {
			files = append(files, file)
		}
	})
	if err != nil {
		return nil, err
	}
	if count > maxFiles {
		return nil, fault.New(fault.LimitReached, "the patch has %d files and maxFiles is %d; split the patch, or raise it to at most 500", count, maxFiles)
	}
	return files, nil
}

func parse(patch string, found func(FilePatch)) error {
	lines := splitLines(strings.TrimPrefix(patch, utf8Mark))
	for i, line := range lines {
		switch {
		case isMarker(line, beginMarker):
			return parseCodex(withoutEndings(lines), i, found)
		case strings.HasPrefix(line, gitHeader) || isFileHeader(lines[i:]):
			return parseUnified(lines, i, found)
		}
	}
	return fault.New(InvalidPatch, "this is not a patch; start with %q, or send a unified diff with --- and +++ lines", beginMarker)
}

func malformed(index int, format string, args ...any) error {
	return fault.New(InvalidPatch, "line %d of the patch: %s", index+1, fmt.Sprintf(format, args...))
}

func badHunkLine(index int, line string) error {
	return malformed(index, "%q is not a hunk line; start each with a space (context), - or +", Clip(line, 0, 80))
}

// HasHunks reports whether the patch looks at the file's text. A bare move or deletion does not.
func (p FilePatch) HasHunks() bool { return len(p.hunks) > 0 }

// ForMissingFile returns the patch as an addition if it is a diff against an
// empty file, as diff -N writes for a new one. Any other is returned as it is.
func (p FilePatch) ForMissingFile() FilePatch {
	if p.Operation != Update || len(p.hunks) != 1 || !p.hunks[0].numbered {
		return p
	}
	content, _, err := p.Apply("")
	if err != nil {
		return p
	}
	return FilePatch{Operation: Add, Path: p.Path, Content: content, Executable: p.Executable}
}

// Expecting returns the patch with each line that it looks for passed through
// show, for applying it to a text that was passed through the same.
func (p FilePatch) Expecting(show func(string) string) FilePatch {
	p.hunks = slices.Clone(p.hunks)
	for i := range p.hunks {
		h := &p.hunks[i]
		h.lines = slices.Clone(h.lines)
		for j, line := range h.lines {
			if line.kind != '+' {
				h.lines[j].text = show(line.text)
			}
		}
	}
	return p
}

// Lines returns how many lines the patch adds and removes.
func (p FilePatch) Lines() (added, removed int) {
	for _, h := range p.hunks {
		for _, line := range h.lines {
			switch line.kind {
			case '+':
				added++
			case '-':
				removed++
			}
		}
	}
	return added + countLines(p.Content), removed
}

// Apply returns text with the patch's hunks applied. The notes say what was not done to the letter.
func (p FilePatch) Apply(text string) (patched string, notes []string, err error) {
	if endsLinesWithCR(text) {
		patched, notes, err = p.Apply(fromCR(text))
		return withEnding(patched, cr), notes, err
	}
	if countLines(text) > maxFileLines {
		return "", nil, tooManyLines("the file", maxFileLines, "change it with fs_edit or a command")
	}
	lines := splitLines(text)
	placements, err := place(lines, p.hunks)
	if err != nil {
		return "", nil, err
	}
	w := patchWriter{lines: lines, terminated: text == "" || strings.HasSuffix(text, lf)}
	w.out.Grow(len(text) + len(text)/16)
	slices.SortStableFunc(placements, func(a, b placement) int { return cmp.Compare(a.start, b.start) })
	for _, at := range placements {
		if at.tolerance != exactly {
			notes = append(notes, fmt.Sprintf("hunk %d matched at line %d %s", at.number, at.start+1, at.tolerance))
			at.hunk = at.reindented(withoutEndings(lines[at.start:at.end]))
		}
		w.apply(at)
	}
	patched = w.finish()
	if p.Operation == Delete && patched != "" {
		return "", nil, fault.New(NoMatch, "the file has lines that the diff does not remove; read it again, or use fs_remove")
	}
	return patched, notes, nil
}

// reindented gives added lines tabs if the hunk has spaces for the file's tabs,
// and the reverse. Any other difference is more often a slip in the context.
func (h hunk) reindented(actual []string) hunk {
	indents := newIndenter(actual, h.side('+'), h.side('-'))
	if !indents.swapsTabsAndSpaces() {
		return h
	}
	h.lines = slices.Clone(h.lines)
	for i, line := range h.lines {
		if text, ok := indents.apply(line.text); ok && line.kind == '+' {
			h.lines[i].text = text
		}
	}
	return h
}

// patchWriter holds back each line's ending until it knows whether the line is the last.
type patchWriter struct {
	lines      []string
	next       int
	out        strings.Builder
	pending    string
	terminated bool
}

func (w *patchWriter) apply(at placement) {
	w.copyUpTo(at.start)
	replaced := w.next // the first removed line that no added line has yet taken the place of
	for _, line := range at.lines {
		switch line.kind {
		case ' ':
			w.copyUpTo(w.next + 1)
			replaced = w.next
		case '-':
			w.next++
		case '+':
			w.write(line.text, min(replaced, w.next-1))
			replaced++
		}
	}
	if at.oldUnterminated || at.newUnterminated {
		w.terminated = !at.newUnterminated
	}
}

func (w *patchWriter) copyUpTo(end int) {
	for ; w.next < end; w.next++ {
		w.write(withoutEnding(w.lines[w.next]), w.next)
	}
}

// write adds a line that ends as the original line at index neighbour does.
func (w *patchWriter) write(text string, neighbour int) {
	w.out.WriteString(w.pending)
	w.out.WriteString(text)
	w.pending = lf
	for i := min(max(neighbour, 0), len(w.lines)-1); i >= 0; i-- {
		if ending := endingOf(w.lines[i]); ending != "" {
			w.pending = ending
			return
		}
	}
}

func (w *patchWriter) finish() string {
	w.copyUpTo(len(w.lines))
	if w.terminated {
		w.out.WriteString(w.pending)
	}
	return w.out.String()
}

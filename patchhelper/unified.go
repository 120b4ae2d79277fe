package patchhelper

import (
	"strconv"
	"strings"
)

// unifiedReader reads diffs as models write them: the counts in a hunk's
// header settle what is doubtful, but a hunk may be longer or shorter.
type unifiedReader struct {
	patchReader
	raw []string // the lines with their endings
}

func isFileHeader(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func parseUnified(raw []string, first int, found func(FilePatch)) error {
	r := unifiedReader{patchReader{withoutEndings(raw), first}, raw}
	for !r.done() {
		line := r.lines[r.at]
		switch {
		case strings.HasPrefix(line, gitHeader) || isFileHeader(r.lines[r.at:]):
			file, err := r.file()
			if err != nil {
				return err
			}
			found(file)
		case strings.HasPrefix(line, "Binary files "):
			return malformed(r.at, "a binary change cannot be applied; leave that file out")
		case line != "-- " && line != "---" && line != "" && strings.IndexByte("+-@", line[0]) >= 0:
			return malformed(r.at, "%q belongs to no hunk; start every hunk line, context too, with a space, - or +", Clip(line, 0, 80))
		default:
			r.at++
		}
	}
	return nil
}

func (r *unifiedReader) file() (FilePatch, error) {
	first := r.at
	file := FilePatch{Operation: Update}
	if strings.HasPrefix(r.lines[r.at], gitHeader) {
		if err := r.gitHeaders(&file); err != nil {
			return file, err
		}
	}
	if isFileHeader(r.lines[r.at:]) {
		r.fileHeader(&file, r.lines[first])
	}
	firstHunk := r.at
	for !r.done() && strings.HasPrefix(r.lines[r.at], "@@") {
		h, err := r.hunk()
		if err != nil {
			return file, err
		}
		file.hunks = append(file.hunks, h)
	}
	switch {
	case file.Path == "" || file.Path == noFile || file.Operation == Move && file.MovePath == "":
		return file, malformed(first, "the header names no file; use --- a/path and +++ b/path")
	case file.Operation == Update && !file.HasHunks() && file.Executable == nil:
		return file, malformed(first, "the diff of %s has no hunk; follow +++ with a line that starts with @@", file.Path)
	case file.Operation == Add:
		return r.addition(file, firstHunk)
	}
	file.dropByteOrderMark()
	return file, nil
}

// hunkHeader is what "@@ -3,2 +3,4 @@" says.
type hunkHeader struct{ index, oldCount, newCount int }

func parseHunkHeader(line string) (hunkHeader, bool) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) < 3 {
		return hunkHeader{}, false
	}
	start, oldCount, oldOK := parseRange(fields[1], "-")
	_, newCount, newOK := parseRange(fields[2], "+")
	if oldCount > 0 {
		start = max(start-1, 0)
	}
	return hunkHeader{start, oldCount, newCount}, oldOK && newOK
}

func parseRange(field, sign string) (start, count int, ok bool) {
	field, ok = strings.CutPrefix(field, sign)
	startText, countText, hasCount := strings.Cut(field, ",")
	if !hasCount {
		countText = "1"
	}
	first, startErr := strconv.ParseUint(startText, 10, 30)
	length, countErr := strconv.ParseUint(countText, 10, 30)
	return int(first), int(length), ok && startErr == nil && countErr == nil
}

func (r *unifiedReader) hunk() (hunk, error) {
	first := r.at
	left, numbered := parseHunkHeader(r.lines[r.at])
	h := hunk{numbered: numbered, index: left.index, heading: headingOf(r.lines[r.at])}
	kept := 0 // lines but for empty ones that trail the counted ones
	for r.at++; !r.done() && !r.endsHunk(left); r.at++ {
		text := r.lines[r.at]
		if strings.HasPrefix(text, `\`) && len(h.lines) > 0 {
			h.markUnterminated()
			continue
		}
		line, ok := parseHunkLine(text)
		isCounted := numbered && (left.oldCount > 0 || left.newCount > 0)
		if !ok && (isCounted || !numbered) {
			return h, badHunkLine(r.at, text)
		} else if !ok {
			break
		}
		if h.lines = append(h.lines, line); text != "" || isCounted {
			kept = len(h.lines)
		}
		left.count(line.kind)
	}
	if h.lines = h.lines[:kept]; kept == 0 {
		return h, malformed(first, "the hunk is empty; follow @@ with context, - and + lines")
	}
	return h, nil
}

func (left *hunkHeader) count(kind byte) {
	if kind != '+' {
		left.oldCount--
	}
	if kind != '-' {
		left.newCount--
	}
}

func (r *unifiedReader) endsHunk(left hunkHeader) bool {
	rest := r.lines[r.at:]
	if isFileHeader(rest) { // or "-- a" is removed and "++ b" added
		isLastPair := left.oldCount == 1 && left.newCount == 1 && !strings.HasPrefix(rest[1], "+++ b/")
		return len(rest) > 2 && strings.HasPrefix(rest[2], "@@") && !isLastPair
	}
	isSignature := rest[0] == "-- " && left.oldCount == 0 && left.newCount == 0
	return isSignature || strings.HasPrefix(rest[0], "@@") || strings.HasPrefix(rest[0], "diff ") || strings.HasPrefix(rest[0], "```")
}

func (h *hunk) markUnterminated() {
	kind := h.lines[len(h.lines)-1].kind
	h.atEnd = true
	h.oldUnterminated = h.oldUnterminated || kind != '+'
	h.newUnterminated = h.newUnterminated || kind != '-'
}

// addition turns a new file's hunks into its content. CRLF is the file's own if the diff's header has none.
func (r *unifiedReader) addition(file FilePatch, firstHunk int) (FilePatch, error) {
	var content strings.Builder
	unterminated := false
	for _, h := range file.hunks {
		if len(h.side('+')) > 0 {
			return file, malformed(firstHunk, "the new file %s has context or - lines; start each of its lines with +", file.Path)
		}
		unterminated = h.newUnterminated
	}
	for i := firstHunk; i < r.at; i++ {
		if strings.HasPrefix(r.lines[i], "+") {
			content.WriteString(r.lines[i][1:])
			if endingOf(r.raw[i]) == crlf && endingOf(r.raw[firstHunk]) == lf {
				content.WriteByte('\r')
			}
			content.WriteString(lf)
		}
	}
	if file.Content, file.hunks = content.String(), nil; unterminated {
		file.Content = strings.TrimSuffix(file.Content, lf)
	}
	return file, nil
}

// dropByteOrderMark removes the mark that git shows as part of a file's first line.
func (p *FilePatch) dropByteOrderMark() {
	if !p.HasHunks() || p.hunks[0].index > 0 {
		return
	}
	for i, line := range p.hunks[0].lines {
		p.hunks[0].lines[i].text = strings.TrimPrefix(line.text, utf8Mark)
	}
}

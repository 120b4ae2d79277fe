package patchhelper

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const (
	beginMarker  = "*** Begin Patch"
	endMarker    = "*** End Patch"
	addMarker    = "*** Add File:"
	updateMarker = "*** Update File:"
	deleteMarker = "*** Delete File:"
	moveMarker   = "*** Move to:"
	eofMarker    = "*** End of File"
)

// isMarker allows for the stars that models add to balance those in front.
func isMarker(line, marker string) bool {
	return strings.TrimSuffix(strings.TrimSpace(line), " ***") == marker
}

// patchReader walks a patch line by line.
type patchReader struct {
	lines []string
	at    int
}

func (r *patchReader) done() bool { return r.at >= len(r.lines) }

// parseCodex reads from the line that begins the patch. What wraps it, such as a heredoc or a code fence, is ignored.
func parseCodex(lines []string, begin int, found func(FilePatch)) error {
	end := len(lines) - 1
	for end > begin && !isMarker(lines[end], endMarker) {
		end--
	}
	if end == begin {
		return malformed(len(lines)-1, "the patch stops without %q; send all of it", endMarker)
	}
	for i, line := range lines {
		if (i < begin || i > end) && (strings.HasPrefix(line, "*** ") || strings.HasPrefix(line, "@@") || strings.HasPrefix(line, "+")) {
			return malformed(i, "%q lies outside %q and %q; move it between them", Clip(line, 0, 80), beginMarker, endMarker)
		}
	}
	r := patchReader{lines[:end], begin + 1}
	empty := true
	for !r.done() {
		if line := r.lines[r.at]; isBlank(line) || isMarker(line, beginMarker) || isMarker(line, endMarker) || isMarker(line, eofMarker) {
			r.at++
			continue
		}
		file, err := r.codexFile()
		if err != nil {
			return err
		}
		found(file)
		empty = false
	}
	if empty {
		return malformed(end, "the patch names no file; add a line such as %q", updateMarker+" path")
	}
	return nil
}

// pathAfter consumes the current line if it is the marker and a path.
func (r *patchReader) pathAfter(marker string) (string, bool) {
	if r.done() {
		return "", false
	}
	path, ok := strings.CutPrefix(strings.TrimSpace(r.lines[r.at]), marker)
	if path = strings.TrimSpace(path); !ok || path == "" {
		return "", false
	}
	r.at++
	return path, true
}

func (r *patchReader) codexFile() (FilePatch, error) {
	if path, ok := r.pathAfter(deleteMarker); ok {
		return FilePatch{Operation: Delete, Path: path}, nil
	}
	if path, ok := r.pathAfter(addMarker); ok {
		return FilePatch{Operation: Add, Path: path, Content: r.addedLines()}, nil
	}
	if path, ok := r.pathAfter(updateMarker); ok {
		return r.codexUpdate(path)
	}
	return FilePatch{}, malformed(r.at, "%q is not a file header; use %q, %q or %q with a path, and start every line of an added file with +",
		Clip(r.lines[r.at], 0, 80), addMarker, updateMarker, deleteMarker)
}

// addedLines reads a new file. An empty line between two others is one that lacks its +.
func (r *patchReader) addedLines() string {
	var content strings.Builder
	for empty := 0; !r.done(); r.at++ {
		switch line := r.lines[r.at]; {
		case line == "":
			empty++
		case line[0] == '+':
			content.WriteString(strings.Repeat(lf, empty) + line[1:] + lf)
			empty = 0
		case line != "@@" || content.Len() > 0:
			return content.String()
		}
	}
	return content.String()
}

func (r *patchReader) codexUpdate(path string) (FilePatch, error) {
	file := FilePatch{Operation: Update, Path: path}
	if target, ok := r.pathAfter(moveMarker); ok {
		file.Operation, file.MovePath = Move, target
	}
	if rest := r.lines[r.at:]; isFileHeader(rest) && strings.HasSuffix(rest[1], path) {
		r.at += 2 // it names the file again, as a unified diff would
	}
	for !r.done() && !strings.HasPrefix(r.lines[r.at], "*** ") {
		headed := strings.HasPrefix(r.lines[r.at], "@@")
		h, err := r.codexHunk()
		if err != nil {
			return file, err
		}
		if headed || slices.ContainsFunc(h.lines, func(line hunkLine) bool { return line != hunkLine{' ', ""} }) {
			file.hunks = append(file.hunks, h)
		}
	}
	if file.Operation == Update && !file.HasHunks() {
		return file, malformed(r.at-1, "the update of %s has no hunk; add @@ and the lines to change", path)
	}
	return file, nil
}

func (r *patchReader) codexHunk() (hunk, error) {
	var h hunk
	first := r.at
	for ; !r.done() && strings.HasPrefix(r.lines[r.at], "@@"); r.at++ {
		if header, ok := parseHunkHeader(r.lines[r.at]); ok {
			h.numbered, h.index, h.heading = true, header.index, headingOf(r.lines[r.at])
		} else if anchor := headingOf(r.lines[r.at]); anchor != "" {
			h.anchors = append(h.anchors, anchor)
		}
	}
	for ; !r.done() && !strings.HasPrefix(r.lines[r.at], "@@") && !strings.HasPrefix(r.lines[r.at], "*** "); r.at++ {
		line, ok := parseHunkLine(r.lines[r.at])
		if !ok {
			return h, badHunkLine(r.at, r.lines[r.at])
		}
		h.lines = append(h.lines, line)
	}
	if len(h.lines) == 0 {
		return h, malformed(first, "the hunk is empty; follow @@ with context, - and + lines")
	}
	if !r.done() && isMarker(r.lines[r.at], eofMarker) {
		h.atEnd = true
		r.at++
	}
	return h, nil
}

// headingOf returns the text of an @@ line, without line numbers, dots that stand for them, or a closing @@.
func headingOf(line string) string {
	heading := strings.TrimRightFunc(line[len("@@"):], unicode.IsSpace)
	if numbers, rest, closed := strings.Cut(heading, " @@"); closed && (rest == "" || numbers != "" && strings.Trim(numbers, " .,+-0123456789") == "") {
		heading = cmp.Or(rest, numbers)
	}
	if _, onlyNumbers := parseHunkHeader("@@" + heading); onlyNumbers || strings.Trim(heading, " .") == "" {
		return ""
	}
	return strings.TrimPrefix(heading, " ")
}

// parseHunkLine takes an empty line for blank context, since editors and models drop its space.
func parseHunkLine(line string) (hunkLine, bool) {
	if line == "" {
		return hunkLine{' ', ""}, true
	}
	return hunkLine{line[0], line[1:]}, strings.IndexByte(" -+", line[0]) >= 0
}

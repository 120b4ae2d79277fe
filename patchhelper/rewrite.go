package patchhelper

import (
	"slices"
	"strings"
)

// Rewrite returns content as the bytes of a file that replaces existing, in
// that file's encoding and with its byte order mark and line endings. Whether
// there is a final newline is up to content. The encoding's name may be empty.
func Rewrite(existing []byte, content, encodingName string) ([]byte, error) {
	stored, err := EncodingOf(existing, encodingName)
	if err != nil {
		return nil, err
	}
	if stored.BOM != "" {
		content = strings.TrimPrefix(content, utf8Mark)
	}
	switch text := string(stored.Decode(existing)); {
	case stored.IsBinary(existing):
	case endsLinesWithCR(text):
		content = withEnding(content, cr)
	case hasMixedEndings(text) && max(countLines(text), countLines(content)) > maxFileLines:
		return nil, tooManyLines("the file mixes line endings, and it or its new content", maxFileLines, "set preserveLineEndings to false, or use fs_edit")
	default:
		content = keepEndings(text, content)
	}
	return stored.Encode([]byte(content))
}

// Append returns existing, byte for byte, followed by content in the file's
// encoding and with the ending of its last line.
func Append(existing []byte, content, encodingName string) ([]byte, error) {
	stored, err := EncodingOf(existing, encodingName)
	if err != nil {
		return nil, err
	}
	if !stored.IsBinary(existing) {
		text := string(stored.Decode(existing))
		content = withEnding(content, endingNear(text, len(text)))
	}
	added, err := stored.Encode([]byte(content))
	if err != nil {
		return nil, err
	}
	return slices.Concat(existing, added[len(stored.BOM):]), nil
}

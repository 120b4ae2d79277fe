// Package window cuts pages out of texts and lists of any size, in flat
// memory. Pages never split a character, and they join to the whole.
package window

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"codehands/patchhelper"
)

const (
	// smallFile is the size up to which a file is read whole, and so has its lines counted.
	smallFile = 1 << 20
	// block is how much a scan reads at a time.
	block = 1 << 20
)

// Text is a file that is shown as UTF-8 with no byte order mark. Offsets count
// the file's own bytes.
type Text struct {
	Encoding patchhelper.Encoding
	Head     []byte // the start of the file as stored; all of it if it is small
	// SkipLines may give the offset after the nth byte '\n', or the file's size
	// if it has fewer, more quickly than reading up to there would.
	SkipLines func(n int) (int64, error)

	file  *io.SectionReader
	small bool
}

// Open reads enough of a file to know its encoding. The encoding's name may be empty.
func Open(file io.ReaderAt, size int64, encodingName string) (*Text, error) {
	t := &Text{file: io.NewSectionReader(file, 0, size)}
	headLength := size
	if size > smallFile {
		headLength = patchhelper.SniffLength
	}
	var err error
	if held, ok := file.(interface{ Whole() []byte }); ok && int64(len(held.Whole())) == headLength {
		t.Head = held.Whole()
	} else if t.Head, err = t.slice(0, int(headLength)); err != nil {
		return nil, err
	}
	t.small = size <= smallFile
	t.Encoding, err = patchhelper.EncodingOf(t.Head, encodingName)
	return t, err
}

// start is the offset of the first character.
func (t *Text) start() int64 { return int64(len(t.Encoding.BOM)) }

// slice returns length bytes of the file from offset on, or as many as there are.
func (t *Text) slice(offset int64, length int) ([]byte, error) {
	if t.small {
		rest := t.Head[min(offset, int64(len(t.Head))):]
		return rest[:min(length, len(rest))], nil
	}
	return t.fill(make([]byte, length), offset)
}

func (t *Text) fill(buffer []byte, offset int64) ([]byte, error) {
	n, err := t.file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// scan shows visit the file after its byte order mark, a block at a time, until it returns false.
func (t *Text) scan(visit func(chunk []byte) bool) error {
	if t.small {
		visit(t.Head[t.start():])
		return nil
	}
	buffer := make([]byte, block)
	for offset := t.start(); ; offset += block {
		chunk, err := t.fill(buffer, offset)
		if err != nil || len(chunk) == 0 || !visit(chunk) {
			return err
		}
	}
}

// CountLines counts a last line that has no ending too.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	if len(text) > 0 && text[len(text)-1] != '\n' {
		lines++
	}
	return lines
}

// Binary reports whether the file is no text, and then gives its media type.
func (t *Text) Binary() (mediaType string, binary bool) {
	// The start of a PDF need not hold a NUL.
	if !t.Encoding.IsBinary(t.Head) && !bytes.HasPrefix(t.Head, []byte("%PDF-")) {
		return "", false
	}
	if mediaType = http.DetectContentType(t.Head); strings.HasPrefix(mediaType, "text/") {
		mediaType = "application/octet-stream" // the sniffer looks at less of the file
	}
	return mediaType, true
}

// Package window cuts pages out of texts and lists of any size, in flat
// memory. Pages never split a character, and they join to the whole.
package window

import (
	"bufio"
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

// Text is a file as UTF-8 with no byte order mark. Offsets count bytes of that.
type Text struct {
	Encoding patchhelper.Encoding
	Head     []byte // the start of the file as stored; all of it if Small
	Small    bool

	body    *io.SectionReader // the file after its byte order mark
	decoded []byte            // the whole text, if Small
}

// Open reads enough of a file to know its encoding. The encoding's name may be empty.
func Open(file io.ReaderAt, size int64, encodingName string) (*Text, error) {
	t := &Text{Small: size <= smallFile}
	headLength := size
	if !t.Small {
		headLength = patchhelper.SniffLength
	}
	var err error
	if t.Head, err = readUpTo(io.NewSectionReader(file, 0, size), int(headLength)); err != nil {
		return nil, err
	}
	if t.Encoding, err = patchhelper.EncodingOf(t.Head, encodingName); err != nil {
		return nil, err
	}
	if t.Small {
		t.decoded = t.Encoding.Decode(t.Head)
	}
	mark := int64(len(t.Encoding.BOM))
	t.body = io.NewSectionReader(file, mark, size-mark)
	return t, nil
}

// stream returns the text from offset on.
func (t *Text) stream(offset int64) (io.Reader, error) {
	if t.Encoding.IsUTF8() {
		return io.NewSectionReader(t.body, offset, max(0, t.body.Size()-offset)), nil
	}
	// Where a character starts in the file is only known by decoding up to it.
	decoded := t.Encoding.NewReader(bufio.NewReaderSize(io.NewSectionReader(t.body, 0, t.body.Size()), block))
	if _, err := io.CopyN(io.Discard, decoded, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return decoded, nil
}

// slice returns length bytes from offset on, or as many as there are.
func (t *Text) slice(offset int64, length int) ([]byte, error) {
	if t.Small {
		rest := t.decoded[min(offset, int64(len(t.decoded))):]
		return rest[:min(length, len(rest))], nil
	}
	rest, err := t.stream(offset)
	if err != nil {
		return nil, err
	}
	return readUpTo(rest, length)
}

// scan shows visit the text in order, a block at a time, until it returns false.
func (t *Text) scan(visit func(chunk []byte) bool) error {
	if t.Small {
		visit(t.decoded)
		return nil
	}
	rest, err := t.stream(0)
	buffer := make([]byte, block)
	for err == nil {
		var n int
		if n, err = io.ReadFull(rest, buffer); n > 0 && !visit(buffer[:n]) {
			return nil
		}
	}
	return ignoreEnd(err)
}

func readUpTo(reader io.Reader, length int) ([]byte, error) {
	buffer := make([]byte, length)
	n, err := io.ReadFull(reader, buffer)
	return buffer[:n], ignoreEnd(err)
}

func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// CountLines counts a last line that has no ending too.
func CountLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	if len(text) > 0 && text[len(text)-1] != '\n' {
		lines++
	}
	return lines
}

// Stored returns the range of the file's own bytes that a page stands for, so
// that the ranges of all pages add up to the file. For an encoding other than
// UTF-8 the ends are in proportion, not exact.
func (t *Text) Stored(page Page) (from, to int64) {
	mark := int64(len(t.Encoding.BOM))
	position := func(offset int64) int64 {
		if t.Small && len(t.decoded) > 0 {
			offset = offset * t.body.Size() / int64(len(t.decoded))
		}
		return mark + min(offset, t.body.Size()-1) // only the last page reaches the end
	}
	from, to = position(page.Start), position(page.End)
	if page.Start == 0 {
		from = 0
	}
	if page.EOF {
		to = mark + t.body.Size()
	}
	return from, to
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

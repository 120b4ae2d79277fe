// Package patchhelper changes text without damaging it: literal edits, Codex
// patches, unified diffs and whole rewrites all keep a file's byte order mark,
// its encoding and the ending of every line they do not touch.
//
// It does no I/O. [Open] turns a file's bytes into text, [ApplyEdits] and
// [FilePatch.Apply] change that text, and [Encoding.Encode] turns it back.
package patchhelper

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"codehands/policy/fault"
)

// BinaryFile is the code for a file that does not hold text.
const BinaryFile fault.Code = "BINARY_FILE"

// SniffLength is how much of a file's start decides its encoding and whether it is binary.
const SniffLength = 8000

const (
	utf8Mark    = "\xef\xbb\xbf"
	utf16LEMark = "\xff\xfe"
	utf16BEMark = "\xfe\xff"
	utf32LEMark = "\xff\xfe\x00\x00"
)

// Encoding is how a file stores its text. The zero value is UTF-8 with no
// byte order mark, which passes any other bytes through as they are.
type Encoding struct {
	Name  string // empty for UTF-8
	BOM   string // the bytes that come before the text
	codec encoding.Encoding
}

// EncodingOf returns the encoding of a file that starts with head: the one its
// byte order mark declares, else the named one, else UTF-8. Nothing is guessed.
func EncodingOf(head []byte, name string) (Encoding, error) {
	named, err := encodingNamed(name)
	if err != nil {
		return Encoding{}, err
	}
	if declared := declaredEncoding(head); declared.BOM != "" {
		return declared, nil
	}
	return named, nil
}

func declaredEncoding(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte(utf8Mark)):
		return Encoding{BOM: utf8Mark}
	case bytes.HasPrefix(head, []byte(utf16LEMark)) && !bytes.HasPrefix(head, []byte(utf32LEMark)):
		return Encoding{"utf-16le", utf16LEMark, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte(utf16BEMark)):
		return Encoding{"utf-16be", utf16BEMark, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return Encoding{}
}

func encodingNamed(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	codec, err := htmlindex.Get(name)
	if err != nil || codec == encoding.Replacement {
		return Encoding{}, fault.New(fault.InvalidArgument,
			"unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252, shift_jis or gbk", name)
	}
	if codec == unicode.UTF8 {
		return Encoding{}, nil
	}
	canonical, err := htmlindex.Name(codec)
	return Encoding{Name: canonical, codec: codec}, err
}

// IsUTF8 reports whether the bytes after the byte order mark are the text itself.
func (e Encoding) IsUTF8() bool { return e.codec == nil }

// IsBinary reports whether a file that starts with head holds a NUL character, which is git's test too.
func (e Encoding) IsBinary(head []byte) bool {
	return bytes.IndexByte(e.Decode(head[:min(len(head), SniffLength)]), 0) >= 0
}

// Decode returns a file's text without its byte order mark. The result may share memory with raw.
func (e Encoding) Decode(raw []byte) []byte {
	raw = bytes.TrimPrefix(raw, []byte(e.BOM))
	if e.IsUTF8() {
		return raw
	}
	text, _ := e.codec.NewDecoder().Bytes(raw) // decoders replace what they cannot read
	return text
}

// NewReader decodes a stream that starts after the byte order mark.
func (e Encoding) NewReader(body io.Reader) io.Reader {
	if e.IsUTF8() {
		return body
	}
	return e.codec.NewDecoder().Reader(body)
}

// Encode returns the bytes of a file that holds text, byte order mark included.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	if !e.IsUTF8() {
		var err error
		if text, err = e.codec.NewEncoder().Bytes(text); err != nil {
			return nil, fault.New(fault.InvalidArgument,
				"the text has characters that %s cannot store; leave them out or convert the file to UTF-8", e.Name)
		}
	}
	if e.BOM == "" {
		return text, nil
	}
	return slices.Concat([]byte(e.BOM), text), nil
}

// CheckUnmixed refuses a change that puts UTF-8 characters into a file that is
// in some other encoding, unless one was named. A stray byte in a file that is
// mostly UTF-8 does not count.
func CheckUnmixed(before, after []byte, encodingName string) error {
	if encodingName != "" || declaredEncoding(before).BOM != "" || utf8.Valid(after) {
		return nil
	}
	had, stray := countNonASCII(before)
	if has, _ := countNonASCII(after); has <= had || stray <= had {
		return nil
	}
	return fault.New(fault.InvalidArgument, "the file is not UTF-8, so the new characters would mix two encodings; "+
		"pass its encoding, such as windows-1252, to fs_edit or fs_writeFile, or utf-8 to add them anyway")
}

func countNonASCII(raw []byte) (characters, strayBytes int) {
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if raw = raw[size:]; size > 1 {
			characters++
		} else if r == utf8.RuneError {
			strayBytes++
		}
	}
	return characters, strayBytes
}

// Text returns a file's text for display, or false if it is binary.
func Text(raw []byte) ([]byte, bool) {
	declared := declaredEncoding(raw)
	if declared.IsBinary(raw) {
		return nil, false
	}
	return declared.Decode(raw), true
}

// Open returns a file's text for changing. It refuses a file whose bytes would
// not come back from Encode. The encoding's name may be empty.
func Open(raw []byte, encodingName string) ([]byte, Encoding, error) {
	stored, err := EncodingOf(raw, encodingName)
	if err != nil {
		return nil, Encoding{}, err
	}
	if stored.IsBinary(raw) {
		return nil, Encoding{}, fault.New(BinaryFile,
			"the file is binary, or UTF-16 with no byte order mark; change it with a command, or name its encoding")
	}
	text := stored.Decode(raw)
	if stored.IsUTF8() {
		return text, stored, nil
	}
	if again, err := stored.Encode(text); err != nil || !bytes.Equal(again, raw) {
		return nil, Encoding{}, fault.New(fault.Unsupported,
			"the file is not valid %s, so saving it would alter other bytes; check the encoding, or replace the whole file", stored.Name)
	}
	return text, stored, nil
}

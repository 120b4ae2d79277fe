package window

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// byteOrder is nil unless the file is UTF-16.
func (t *Text) byteOrder() binary.ByteOrder {
	switch t.Encoding.Name {
	case "utf-16le":
		return binary.LittleEndian
	case "utf-16be":
		return binary.BigEndian
	}
	return nil
}

// endings returns a stand-in for a part of the file, of the same length, in
// which the byte '\n' is the last of each line. Only UTF-16 is not so already.
func (t *Text) endings(stored []byte) []byte {
	order := t.byteOrder()
	if order == nil {
		return stored
	}
	marked := make([]byte, len(stored))
	for i := 0; i+1 < len(stored); i += 2 {
		if order.Uint16(stored[i:]) == '\n' {
			marked[i+1] = '\n'
		}
	}
	return marked
}

// characterStart moves at back to the start of the character that it points
// into. In a legacy encoding that cannot be told, so the caller is trusted.
func (t *Text) characterStart(stored []byte, at int) int {
	if t.Encoding.IsUTF8() {
		return runeStart(stored, at)
	}
	order := t.byteOrder()
	if order == nil || at == len(stored) {
		return at
	}
	at &^= 1
	if at >= 2 && at+2 <= len(stored) && utf16.DecodeRune(rune(order.Uint16(stored[at-2:])), rune(order.Uint16(stored[at:]))) != utf8.RuneError {
		return at - 2
	}
	return at
}

// decode returns as many characters of stored as fit in room bytes, and how much of it they took.
func (t *Text) decode(stored []byte, room int, toTheEnd bool) (text []byte, taken int) {
	if t.Encoding.IsUTF8() {
		taken = min(len(stored), room)
		return stored[:taken], taken
	}
	codec, _ := htmlindex.Get(t.Encoding.Name) // the name came from there
	text = make([]byte, min(room, len(stored)*utf8.UTFMax))
	length, taken, _ := codec.NewDecoder().Transform(text, stored, toTheEnd) // it can only run out of room or input
	return text[:length], taken
}

// fileOffset returns where in the file the byte of the decoded text at offset is.
func (t *Text) fileOffset(offset int64) (int64, error) {
	if t.Encoding.IsUTF8() {
		return t.start() + offset, nil
	}
	for position := t.start(); ; {
		stored, err := t.slice(position, block)
		text, taken := t.decode(stored, int(min(offset, block)), len(stored) < block)
		if err != nil || taken == 0 {
			return position, err
		}
		position, offset = position+int64(taken), offset-int64(len(text))
	}
}

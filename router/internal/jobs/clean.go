package jobs

import (
	"bytes"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// longestEscape bounds what an escape sequence that never ends can swallow.
const longestEscape = 2048

// cleaner writes terminal output to a tape as the plain, valid UTF-8 that a
// person would be left looking at. Chunks may be cut anywhere.
type cleaner struct {
	tape
	narrower
	losses
	partial   []byte // the start of a character or an escape sequence
	lineStart int64
	returned  bool // the cursor went back to the line's start: more text replaces the line
}

// losses are the ways in which cleaned text may lack something that was printed.
type losses struct {
	NotUTF8     bool `json:"notUtf8"`
	UTF16       bool `json:"utf16,omitzero"`
	Overwritten bool `json:"overwritten,omitzero"`
}

func (c *cleaner) write(chunk []byte) { c.clean(chunk, false) }

func (c *cleaner) finish() { c.clean(nil, true) }

func (c *cleaner) clean(chunk []byte, final bool) {
	chunk, wide := c.narrow(chunk, final)
	c.UTF16 = c.UTF16 || wide
	if len(c.partial) > 0 {
		chunk = append(c.partial, chunk...)
	}
	c.partial = bytes.Clone(c.consume(chunk, final))
}

// consume returns the end of chunk if it cannot be understood without more.
func (c *cleaner) consume(chunk []byte, final bool) []byte {
	for len(chunk) > 0 {
		plain := indexControl(chunk)
		if plain == len(chunk) && !final {
			whole := wholeRunes(chunk)
			c.print(chunk[:whole])
			return chunk[whole:]
		}
		c.print(chunk[:plain])
		if chunk = chunk[plain:]; len(chunk) == 0 {
			break
		}
		length := c.control(chunk)
		if length == 0 && !final && len(chunk) < longestEscape {
			return chunk
		}
		chunk = chunk[max(length, 1):]
	}
	return nil
}

// control acts on the control sequence that starts text and returns its
// length, or 0 if it does not end.
func (c *cleaner) control(text []byte) int {
	switch text[0] {
	case ansi.CR:
		c.returned = true
	case ansi.BS:
		if !c.returned && c.size() > c.lineStart {
			_, size := utf8.DecodeLastRune(c.buffer)
			c.rewind(c.size() - int64(size))
		}
	case ansi.ESC:
		sequence, _, length, state := ansi.DecodeSequence(text[:min(len(text), longestEscape)], ansi.NormalState, nil)
		if state != ansi.NormalState {
			return 0
		}
		if string(sequence) == "\x1b[G" || string(sequence) == "\x1b[1G" || string(sequence) == "\x1b[0G" {
			c.returned = true
		}
		return max(length, 1)
	}
	return 1
}

func (c *cleaner) print(text []byte) {
	if !utf8.Valid(text) {
		text, c.NotUTF8 = bytes.ToValidUTF8(text, []byte("\uFFFD")), true
	}
	if len(text) == 0 {
		return
	}
	if c.returned && text[0] != '\n' && text[0] != 0 {
		// A file whose lines end in CR cannot be told from a progress bar.
		c.Overwritten = c.Overwritten || c.size() > max(c.lineStart, c.fixed())
		c.rewind(c.lineStart)
		if c.size() > c.lineStart { // a reader has seen the old frame
			c.buffer = append(c.buffer, '\n')
			c.lineStart = c.size()
		}
	}
	c.returned = false
	if newline := bytes.LastIndexByte(text, '\n'); newline >= 0 {
		c.lineStart = c.size() + int64(newline) + 1
	}
	c.buffer = append(c.buffer, text...)
}

// indexControl finds the first byte that acts on a terminal instead of
// printing, or returns the length of text.
func indexControl(text []byte) int {
	const controls uint32 = 1<<ansi.BEL | 1<<ansi.BS | 1<<ansi.CR | 1<<ansi.ESC
	for i, b := range text {
		if b < ' ' && controls>>b&1 != 0 {
			return i
		}
	}
	return len(text)
}

// wholeRunes is the length of text without a character that is cut off at its end.
func wholeRunes(text []byte) int {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) {
			if utf8.FullRune(text[start:]) {
				break
			}
			return start
		}
	}
	return len(text)
}

package window

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// numberWeight is the most that a line's number adds to it.
const numberWeight = len(`1234567\t`)

// View is how a page is cut and shown.
type View struct {
	MaxChars int
	Claim    Claim
	// Mask returns text[from:to] for showing. The text has Margin bytes of
	// context on each side, where the file has them. Nil shows it as it is.
	Mask   func(text []byte, from, to int) []byte
	Margin int
}

// Page is a part of a text, and how to go on from it.
type Page struct {
	Content   string `json:"content"`
	EOF       bool   `json:"eof"`
	Truncated bool   `json:"truncated,omitzero"` // less than was asked for
	ValidUTF8 *bool  `json:"validUtf8,omitzero"` // set only to false
	Mode      string `json:"mode"`

	FromLine     int  `json:"fromLine,omitzero"`
	ToLine       int  `json:"toLine,omitzero"`
	TotalLines   *int `json:"totalLines,omitzero"`
	NextFromLine int  `json:"nextFromLine,omitzero"`

	Offset        *int64 `json:"offset,omitzero"`
	ReturnedBytes *int   `json:"returnedBytes,omitzero"`
	NextOffset    int64  `json:"nextOffset,omitzero"`

	Start, End int64 `json:"-"` // the offsets that it covers
}

// Lines returns whole lines from from to to, as many as fit. Negative numbers
// count from the end, and 0 stands for the first or the last line. A first
// line that does not fit is cut, and goes on at NextOffset.
func (t *Text) Lines(from, to int, numbered bool, view View) (Page, error) {
	lines, err := t.locate(from, to)
	if err != nil {
		return Page{}, err
	}
	const usualLine = 100 // bytes; lines seldom need all that MaxChars allows
	reach := view.MaxChars * utf8.UTFMax
	guess := min(reach, usualLine*min(lines.count, reach))
	e, err := t.excerpt(lines.offset, guess, view)
	if err == nil && guess < reach && firstLines(e.text[e.from:], lines.count) > guess {
		e, err = t.excerpt(lines.offset, reach, view)
	}
	if err != nil {
		return Page{}, err
	}
	e.to = e.from + firstLines(e.text[e.from:], lines.count)
	asked, perLine := e.to, 0
	if numbered {
		perLine = numberWeight
	}
	e.keepCharacters(view.MaxChars)
	e.keepClaimed(view.Claim, perLine)
	if ending := bytes.LastIndexByte(e.shown(), '\n'); e.to < asked && ending >= 0 {
		e.to = e.from + ending + 1
	}

	page := e.page(view, "lines", e.to < asked)
	page.FromLine, page.TotalLines = lines.first, lines.total
	if e.from == e.to {
		return page, nil
	}
	page.ToLine = lines.first + CountLines(e.shown()) - 1
	switch {
	case page.EOF && lines.first > 0:
		page.TotalLines = new(page.ToLine)
	case page.EOF:
	case e.text[e.to-1] == '\n':
		page.NextFromLine = page.ToLine + 1
	default:
		page.NextOffset = page.End
	}
	if numbered {
		page.Content = number(page.Content, lines.first)
	}
	return page, nil
}

// FileBytes returns up to length bytes of the file from offset on. An end that
// falls inside a character moves back to its start.
func (t *Text) FileBytes(offset int64, length int, view View) (Page, error) {
	e, err := t.excerpt(offset, min(length, view.MaxChars*utf8.UTFMax), view)
	if err != nil {
		return Page{}, err
	}
	e.takeBytes(max(0, int(offset-e.offset)+min(length, math.MaxInt32)))
	asked := e.to
	e.keepCharacters(view.MaxChars)
	e.keepClaimed(view.Claim, 0)

	page := e.page(view, "bytes", e.to < asked)
	start := max(page.Start, min(offset, t.start()))
	page.Offset, page.ReturnedBytes = &start, new(int(page.End-start))
	if !page.EOF {
		page.NextOffset = page.End
	}
	return page, nil
}

// Bytes is FileBytes from an offset in the decoded text, which is how rg counts.
func (t *Text) Bytes(offset int64, length int, view View) (Page, error) {
	offset, err := t.fileOffset(offset)
	if err != nil {
		return Page{}, err
	}
	if t.byteOrder() != nil {
		length *= 2
	}
	return t.FileBytes(offset, length, view)
}

// number puts each line's number and a tab before it.
func number(content string, first int) string {
	numbered := make([]byte, 0, len(content)+len(content)/4)
	for line := range strings.Lines(content) {
		numbered = append(append(strconv.AppendInt(numbered, int64(first), 10), '\t'), line...)
		first++
	}
	return string(numbered)
}

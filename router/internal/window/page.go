package window

import (
	"bytes"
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
	// context on each side, where the file has them.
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
	e, err := t.excerpt(lines.offset, view.MaxChars*utf8.UTFMax, view)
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

// Bytes returns up to length bytes from offset on. An end that falls inside a
// character moves back to its start.
func (t *Text) Bytes(offset int64, length int, view View) (Page, error) {
	reach := min(length, view.MaxChars*utf8.UTFMax)
	e, err := t.excerpt(offset, reach, view)
	if err != nil {
		return Page{}, err
	}
	e.to = characterStart(e.text, e.from+min(length, len(e.text)-e.from))
	e.from = characterStart(e.text, e.from)
	_, first := utf8.DecodeRune(e.text[e.from:])
	e.to = max(e.to, e.from+first)
	asked := e.to
	e.keepCharacters(view.MaxChars)
	e.keepClaimed(view.Claim, 0)

	page := e.page(view, "bytes", e.to < asked)
	page.Offset, page.ReturnedBytes = new(page.Start), new(e.to-e.from)
	if !page.EOF {
		page.NextOffset = page.End
	}
	return page, nil
}

// excerpt is the part of a text around a page, which is text[from:to].
type excerpt struct {
	text     []byte
	offset   int64 // of text
	from, to int
}

// excerpt reads a little more than any page of that reach needs, so a page
// that ends with the excerpt ends with the text.
func (t *Text) excerpt(offset int64, reach int, view View) (excerpt, error) {
	margin := view.Margin + 2*utf8.UTFMax
	start := max(0, offset-int64(margin))
	text, err := t.slice(start, int(offset-start)+reach+margin)
	if offset > start+int64(len(text)) {
		return excerpt{offset: offset}, err // past the end
	}
	return excerpt{text: text, offset: start, from: int(offset - start)}, err
}

func (e *excerpt) shown() []byte { return e.text[e.from:e.to] }

func (e *excerpt) keepCharacters(n int) {
	if len(e.shown()) > n {
		e.to = e.from + fit(e.shown(), n, func(byte) int { return 1 })
	}
}

func (e *excerpt) keepClaimed(claim Claim, perLine int) {
	want := Weight(e.shown()) + perLine*CountLines(e.shown())
	if room := claim(want); room < want {
		e.to = e.from + fit(e.shown(), room, func(first byte) int {
			if first == '\n' {
				return byteWeight(first) + perLine
			}
			return byteWeight(first)
		})
	}
}

func (e *excerpt) page(view View, mode string, truncated bool) Page {
	page := Page{
		Content:   string(view.Mask(e.text, e.from, e.to)),
		EOF:       e.to == len(e.text),
		Truncated: truncated,
		Mode:      mode,
		Start:     e.offset + int64(e.from),
		End:       e.offset + int64(e.to),
	}
	if !utf8.Valid(e.shown()) {
		page.ValidUTF8 = new(false)
	}
	return page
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

package window

import (
	"math"
	"unicode/utf8"
)

// excerpt is the decoded text around a page, which is text[from:to].
type excerpt struct {
	source   *Text
	text     []byte
	from, to int
	offset   int64  // where the page starts in the file
	stored   []byte // the file from there on, as far as text goes
}

// excerpt reads what any page of up to reach bytes of text needs. The page starts out empty.
func (t *Text) excerpt(offset int64, reach int, view View) (excerpt, error) {
	margin := view.Margin + 2*utf8.UTFMax
	if !t.Encoding.IsUTF8() { // a byte of text can take two of the file
		margin, reach = 2*margin, 2*reach
	}
	offset = max(offset, t.start())
	start := max(t.start(), (offset-int64(margin))&^1)
	at := int(offset - start)
	stored, err := t.slice(start, at+reach+margin)
	if at > len(stored) {
		return excerpt{source: t, offset: offset}, err // past the end
	}
	at = t.characterStart(stored, at)
	e := excerpt{source: t, text: stored, from: at, to: at, offset: start + int64(at), stored: stored[at:]}
	if !t.Encoding.IsUTF8() {
		before, _ := t.decode(stored[:at], math.MaxInt, true)
		after, _ := t.decode(e.stored, math.MaxInt, true)
		e.text, e.from, e.to = append(before, after...), len(before), len(before)
	}
	return e, err
}

func (e *excerpt) shown() []byte { return e.text[e.from:e.to] }

// takeBytes makes the page the characters that end within n bytes of the file, and at least one.
func (e *excerpt) takeBytes(n int) {
	if n < len(e.stored) {
		within, _ := e.source.decode(e.stored[:e.source.characterStart(e.stored, n)], math.MaxInt, false)
		_, first := utf8.DecodeRune(e.text[e.from:])
		e.to = e.from + max(len(within), first)
	} else {
		e.to = len(e.text)
	}
}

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
	_, taken := e.source.decode(e.stored, e.to-e.from, true)
	content := e.shown()
	if view.Mask != nil {
		content = view.Mask(e.text, e.from, e.to)
	}
	page := Page{
		Content:   string(content),
		EOF:       taken == len(e.stored),
		Truncated: truncated,
		Mode:      mode,
		Start:     e.offset,
		End:       e.offset + int64(taken),
	}
	if page.Start == e.source.start() {
		page.Start = 0 // the first page has the byte order mark, so that pages add up to the file
	}
	if !utf8.Valid(e.shown()) {
		page.ValidUTF8 = new(false)
	}
	return page
}

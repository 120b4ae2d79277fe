package repo

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"codehands/router/internal/gate"
	"codehands/router/internal/secrets"
	"codehands/router/internal/window"
)

const (
	// maxPageWeight is more than any response holds, so nothing past it is prepared.
	maxPageWeight = 100_000
	omittedLine   = "[Omitted long " // how rg starts a line that is over --max-columns
	unreadLine    = "…"
)

// excerpts shows the lines that rg found in one file.
type excerpts struct {
	query Query
	rel   string
	rows  []row

	file *gate.Reader // opened only for a line that cannot be shown as rg printed it
	text *window.Text
}

func (e *excerpts) match(ctx context.Context, index, contextLines int) Match {
	line := e.rows[index].line
	match := Match{Path: e.rel, Line: line, Text: new(e.show(ctx, e.rows[index]))}
	if contextLines == 0 {
		return match
	}
	var around strings.Builder
	for _, near := range e.rows[max(index-contextLines, 0):min(index+contextLines+1, len(e.rows))] {
		if near.line >= line-contextLines && near.line <= line+contextLines {
			fmt.Fprintf(&around, "%d\t%s\n", near.line, e.show(ctx, near))
		}
	}
	match.Context = around.String()
	return match
}

func (e *excerpts) show(ctx context.Context, line row) string {
	if strings.HasPrefix(line.text, omittedLine) || secrets.NeedsContext([]byte(line.text)) {
		return e.reread(ctx, line)
	}
	return string(e.query.masker().Mask([]byte(line.text), e.query.absolute(e.rel)))
}

// reread takes the part of a line around its match from the file, masked in
// view of what surrounds it.
func (e *excerpts) reread(ctx context.Context, line row) string {
	if !e.open(ctx) {
		return unreadLine
	}
	lead := 0
	if strings.HasPrefix(line.text, omittedLine) {
		lead = max(line.column-1-maxLineBytes/3, 0)
	}
	var ends bool
	page, err := e.text.Bytes(line.offset+int64(lead), maxLineBytes+1, window.View{
		MaxChars: maxLineBytes + 1,
		Claim:    func(want int) int { return want },
		Margin:   secrets.Margin,
		Mask: func(text []byte, from, to int) []byte {
			var shown []byte
			shown, _, ends = bytes.Cut(text[from:to], []byte("\n"))
			return e.query.masker().MaskWindow(text, from, from+len(bytes.TrimSuffix(shown, []byte("\r"))), e.query.absolute(e.rel))
		},
	})
	if err != nil {
		return unreadLine
	}
	if lead > 0 {
		page.Content = "…" + page.Content
	}
	if !ends && !page.EOF {
		page.Content += "…"
	}
	return page.Content
}

func (e *excerpts) open(ctx context.Context) bool {
	if e.file == nil {
		var err error
		if e.file, err = e.query.Workspace.Open(ctx, e.query.absolute(e.rel)); err == nil {
			e.text, _ = window.Open(e.file, e.file.Size, "") // the line is then shown as unread
		}
	}
	return e.text != nil
}

func (e *excerpts) close() {
	if e.file != nil {
		e.file.Close()
	}
}

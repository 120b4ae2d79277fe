// Package term prints for the owner. Colour appears only on a terminal, and
// never when NO_COLOR is set. Text from a model, a client or a file passes
// through package inert before it is printed.
package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Output is a stream, with what is known of the terminal behind it.
type Output struct {
	io.Writer
	file   *os.File // nil unless it is a terminal
	colour bool
}

// New wraps a stream.
func New(stream io.Writer) *Output {
	out := &Output{Writer: stream}
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		out.file = file
		out.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColour(file)
	}
	return out
}

// Gathered returns an Output like o that holds its text back, to pass it on in one write.
func (o *Output) Gathered() (gathered *Output, flush func()) {
	var text bytes.Buffer
	return &Output{&text, o.file, o.colour}, func() { _, _ = text.WriteTo(o) } // as with Printf, nobody could be told
}

// IsTerminal reports whether a person is probably watching.
func (o *Output) IsTerminal() bool { return o.file != nil }

// Printf prints one line, adding the newline.
func (o *Output) Printf(format string, args ...any) {
	fmt.Fprintf(o, format+"\n", args...)
}

// JSON prints a value for --json.
func (o *Output) JSON(value any) error {
	encoder := json.NewEncoder(o)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Table prints rows in aligned columns. Cells may be coloured.
func (o *Output) Table(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		o.Printf("%s", strings.TrimRight(line.String(), " "))
	}
}

// Fit shortens text so that it and reserved more columns fit on one line.
func (o *Output) Fit(text string, reserved int) string {
	const narrowest, pipeWidth = 20, 400
	width := pipeWidth
	if o.file != nil {
		if columns, _, err := term.GetSize(int(o.file.Fd())); err == nil && columns > 0 {
			width = columns
		}
	}
	return ansi.Truncate(text, max(width-reserved, narrowest), "…")
}

// Bold marks a heading or a thing to copy.
func (o *Output) Bold(text string) string { return o.paint("1", text) }

// Dim marks what matters least.
func (o *Output) Dim(text string) string { return o.paint("2", text) }

// Red marks a failure or a removed line.
func (o *Output) Red(text string) string { return o.paint("31", text) }

// Green marks a success or an added line.
func (o *Output) Green(text string) string { return o.paint("32", text) }

// Yellow marks a warning or a question.
func (o *Output) Yellow(text string) string { return o.paint("33", text) }

// Cyan marks an address or a position.
func (o *Output) Cyan(text string) string { return o.paint("36", text) }

// Paper is black on white whatever the theme, as a camera needs.
func (o *Output) Paper(text string) string { return o.paint("30;107", text) }

func (o *Output) paint(code, text string) string {
	if !o.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[m"
}

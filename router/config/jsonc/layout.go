package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// makeRoom returns the gap to put before a container's new last item. It takes
// over the comments in closing, the gap before the bracket, so that each stays
// beside the item it was written for.
func (d *Document) makeRoom(pointer string, sibling hujson.Extra, empty bool, closing *hujson.Extra) hujson.Extra {
	indent, ownLine := indentOf(sibling)
	outer, closedOnOwnLine := indentOf(*closing)
	comments := string(bytes.TrimRight(*closing, " \t\r\n"))
	if !empty && !ownLine && !closedOnOwnLine {
		return hujson.Extra(" ")
	}
	if !closedOnOwnLine {
		outer = strings.Repeat(d.indentUnit(), strings.Count(pointer, "/"))
	}
	if !ownLine {
		indent = outer + d.indentUnit()
	}
	*closing = hujson.Extra(d.newline() + outer)
	return hujson.Extra(comments + d.newline() + indent)
}

// indentOf is the indentation that a gap ends with, if it starts a new line.
func indentOf(gap hujson.Extra) (indent string, ownLine bool) {
	start := bytes.LastIndexByte(gap, '\n')
	line := gap[start+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]), start >= 0
}

func (d *Document) indentUnit() string {
	var unit string
	if root, ok := d.Root.Value.(*hujson.Object); ok && len(root.Members) > 0 {
		unit, _ = indentOf(root.Members[0].Name.BeforeExtra)
	}
	return cmp.Or(unit, "  ")
}

// trailingComma follows the last item's habit. To hujson, a gap that is not nil means a comma.
func trailingComma(last hujson.Value) hujson.Extra {
	if last.AfterExtra == nil {
		return nil
	}
	return hujson.Extra{}
}

// joinGaps closes up the space where an item stood, without losing a comment.
func joinGaps(before, after hujson.Extra) hujson.Extra {
	switch {
	case len(bytes.TrimSpace(after)) == 0 && !bytes.Contains(after, []byte("\n")):
		return before
	case bytes.HasPrefix(bytes.TrimLeft(after, "\r"), []byte("\n")):
		before = bytes.TrimRight(before, " \t\r\n")
	default:
		after = bytes.TrimLeft(after, " ")
	}
	return slices.Concat(before, after)
}

// encode lays a value out to suit the gap that starts its line.
func (d *Document) encode(value any, gap hujson.Extra) (hujson.ValueTrimmed, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if indent, ownLine := indentOf(gap); ownLine {
		encoder.SetIndent(indent, d.indentUnit())
	}
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline())))
	return parsed.Value, err
}

// Package jsonc edits JSON that people maintain, leaving their comments,
// layout, line endings and byte order mark as they were.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/scanner"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"codehands/router/state"
)

const (
	byteOrderMark = "\uFEFF"
	maxDepth      = 200
)

// Document is a parsed file. Places in it are named by JSON pointers, such as "/workspaces/0".
type Document struct {
	Root   hujson.Value
	text   []byte // UTF-8 with no byte order mark, ending in a newline
	marked bool
}

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; move it away", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MB; shorten it", path, limit>>20)
	}
	return data, err
}

// WriteFile replaces a file in one step. A link to it, as dotfile managers make, stays a link.
func WriteFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return state.WriteFile(path, data)
}

// Parse reads JSON with comments and trailing commas. An error names the line.
func Parse(data []byte) (*Document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if err := checkDepth(text); err != nil {
		return nil, err
	}
	doc := &Document{text: text, marked: bytes.HasPrefix(data, []byte(byteOrderMark))}
	if !bytes.HasSuffix(text, []byte("\n")) {
		doc.text = append(doc.text, doc.newline()...) // a last comment needs one
	}
	if doc.Root, err = hujson.Parse(doc.text); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return doc, nil
}

// checkDepth comes first, as the parser recurses without a limit. Strings and comments are as in Go.
func checkDepth(text []byte) error {
	tokens := new(scanner.Scanner).Init(bytes.NewReader(text))
	tokens.Mode = scanner.ScanStrings | scanner.ScanComments
	tokens.Error = func(*scanner.Scanner, string) {} // the parser words these
	for depth := 0; depth <= maxDepth; {
		switch tokens.Scan() {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case scanner.EOF:
			return nil
		}
	}
	return fmt.Errorf("line %d: lists and objects are nested more than %d deep", tokens.Line, maxDepth)
}

// Bytes is the document with its edits.
func (d *Document) Bytes() []byte {
	if d.marked {
		return append([]byte(byteOrderMark), d.Root.Pack()...)
	}
	return d.Root.Pack()
}

// Decode unmarshals a value as if it had no comments.
func Decode(value *hujson.Value, into any) error {
	plain := value.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), into)
}

// Line is where a value started when the document was parsed.
func (d *Document) Line(value *hujson.Value) int {
	return 1 + bytes.Count(d.text[:value.StartOffset], []byte("\n"))
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// Set gives a key of the object at pointer a new value, adding the key if needed.
func (d *Document) Set(pointer, key string, value any) error {
	object, err := d.find[*hujson.Object](pointer, "an object")
	if err != nil {
		return err
	}
	name := hujson.Value{Value: hujson.String(key)}
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == key {
			object.Members[i].Value.Value, err = d.encode(value, member.Name.BeforeExtra)
			return err
		}
	}
	added := hujson.Value{BeforeExtra: hujson.Extra(" ")}
	var sibling hujson.Extra
	if n := len(object.Members); n > 0 {
		sibling = object.Members[n-1].Name.BeforeExtra
		added.AfterExtra = trailingComma(object.Members[n-1].Value)
	}
	name.BeforeExtra = d.makeRoom(pointer, sibling, len(object.Members) == 0, &object.AfterExtra)
	added.Value, err = d.encode(value, name.BeforeExtra)
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: added})
	return err
}

// Ensure sets a key of the object at pointer unless it already has a value.
func (d *Document) Ensure(pointer, key string, value any) error {
	if found := d.Root.Find(pointer + "/" + key); found != nil && found.Value.Kind() != 'n' {
		return nil
	}
	return d.Set(pointer, key, value)
}

// Append adds a value to the list at pointer.
func (d *Document) Append(pointer string, value any) error {
	list, err := d.find[*hujson.Array](pointer, "a list")
	if err != nil {
		return err
	}
	var added hujson.Value
	var sibling hujson.Extra
	if n := len(list.Elements); n > 0 {
		sibling = list.Elements[n-1].BeforeExtra
		added.AfterExtra = trailingComma(list.Elements[n-1])
	}
	added.BeforeExtra = d.makeRoom(pointer, sibling, len(list.Elements) == 0, &list.AfterExtra)
	added.Value, err = d.encode(value, added.BeforeExtra)
	list.Elements = append(list.Elements, added)
	return err
}

// Replace changes an item of the list at pointer.
func (d *Document) Replace(pointer string, index int, value any) error {
	list, err := d.find[*hujson.Array](pointer, "a list")
	if err == nil {
		list.Elements[index].Value, err = d.encode(value, list.Elements[index].BeforeExtra)
	}
	return err
}

// Remove drops an item of the list at pointer. The comments around it stay.
func (d *Document) Remove(pointer string, index int) error {
	list, err := d.find[*hujson.Array](pointer, "a list")
	if err != nil {
		return err
	}
	gone := list.Elements[index]
	list.Elements = slices.Delete(list.Elements, index, index+1)
	left := joinGaps(gone.BeforeExtra, gone.AfterExtra)
	if index < len(list.Elements) {
		list.Elements[index].BeforeExtra = joinGaps(left, list.Elements[index].BeforeExtra)
		return nil
	}
	if len(bytes.TrimSpace(left)) > 0 {
		list.AfterExtra = joinGaps(left, list.AfterExtra)
	}
	if index == 0 && len(bytes.TrimSpace(list.AfterExtra)) == 0 {
		list.AfterExtra = nil
	} else if index > 0 && list.Elements[index-1].AfterExtra == nil {
		list.Elements[index-1].AfterExtra = trailingComma(gone)
	}
	return nil
}

func (d *Document) find[T hujson.ValueTrimmed](pointer, kind string) (container T, err error) {
	if value := d.Root.Find(pointer); value != nil {
		if container, ok := value.Value.(T); ok {
			return container, nil
		}
	}
	if pointer == "" {
		return container, fmt.Errorf("the file must hold %s", kind)
	}
	return container, fmt.Errorf("%s must be %s", pointer[1:], kind)
}

package tools

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/secrets"
	"codehands/router/internal/toolkit"
)

// draft is a file's text as a model sees it: decoded, and with placeholders
// for its secrets. Changes are made to that, so no diff or error can show one.
type draft struct {
	workspace    *gate.Workspace
	file         *gate.File
	encodingName string
	encoding     patchhelper.Encoding
	unmasked     []byte
	text         []byte
}

func openDraft(call *toolkit.Call, workspace *gate.Workspace, file *gate.File, encodingName string) (draft, error) {
	if err := refuseEncrypted(call, file.New); err != nil {
		return draft{}, err
	}
	text, encoding, err := patchhelper.Open(file.New, encodingName)
	return draft{workspace, file, encodingName, encoding, text, workspace.Masker().Mask(text, file.Path.String())}, err
}

// show returns a function that gives a line as the draft has it, since a model may
// know a secret that it wrote itself. A line alone may look more or less secret than it does in place.
func (d draft) show() func(line string) string {
	shown, rest := map[string]string{}, d.text
	for plain := range bytes.SplitSeq(d.unmasked, []byte("\n")) {
		var masked []byte
		if masked, rest, _ = bytes.Cut(rest, []byte("\n")); !bytes.Equal(plain, masked) {
			shown[strings.TrimSuffix(string(plain), "\r")] = strings.TrimSuffix(string(masked), "\r")
		}
	}
	return func(line string) string { return cmp.Or(shown[line], line) }
}

// encode returns the bytes of a file that holds the changed text, with its secrets back in place.
func (d draft) encode(ctx context.Context, changed []byte) ([]byte, error) {
	restored, err := d.workspace.Restore(ctx, d.file.Path, changed, d.unmasked)
	if err != nil {
		return nil, err
	}
	content, err := d.encoding.Encode(restored)
	if err != nil {
		return nil, err
	}
	if err := gate.CheckSize(d.file.Path, int64(len(content))); err != nil { // before a diff is made, and in a dry run too
		return nil, err
	}
	return content, patchhelper.CheckUnmixed(d.file.New, content, d.encodingName)
}

// mustExist fails as a read would, with the names that come close.
func mustExist(ctx context.Context, workspace *gate.Workspace, file *gate.File) error {
	if file.Exists {
		return nil
	}
	if _, _, err := workspace.Stat(ctx, file.Path.String()); err != nil {
		return err
	}
	return fault.New(fault.NotFound, "%s was deleted or moved earlier in this call; use its new path", file.Path)
}

func isInsidePlaceholder(text string, offset int) bool {
	const length = len("[secret:0123456789ab]")
	from := max(offset-length+1, 0)
	start := from + strings.LastIndexByte(text[from:offset], '[')
	return start >= from && secrets.HasPlaceholder([]byte(text[start:min(start+length, len(text))]))
}

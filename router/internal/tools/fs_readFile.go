package tools

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/router/internal/secrets"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const fileEncrypted fault.Code = "FILE_ENCRYPTED"

const defaultReadChars = 20_000

type readFileInput struct {
	Path        string `json:"path"`
	FromLine    int    `json:"fromLine,omitzero" min:"-1000000000" doc:"From 1; -20 gives the last 20"`
	ToLine      int    `json:"toLine,omitzero" min:"-1000000000"`
	MaxChars    int    `json:"maxChars,omitzero" doc:"Default 20000"`
	LineNumbers bool   `json:"lineNumbers,omitzero"`
	Offset      *int64 `json:"offset,omitzero" doc:"Reads by byte"`
	MaxBytes    int    `json:"maxBytes,omitzero"`
	Encoding    string `json:"encoding,omitzero"`
}

type readFileOutput struct {
	Path     string `json:"path"`
	Encoding string `json:"encoding,omitzero" doc:"Absent for UTF-8"`
	window.Page
}

func fsReadFile() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_readFile",
		Title:       "Read files",
		Description: "Reads text files of any size. A cut result gives nextFromLine or nextOffset.",
		Effect:      toolkit.Reads,
	}, readFile)
}

func readFile(ctx context.Context, call *toolkit.Call, in readFileInput) (out readFileOutput, err error) {
	workspace, err := call.Workspace(ctx, in.Path)
	if err != nil {
		return out, err
	}
	file, err := workspace.Open(ctx, in.Path)
	if err != nil {
		if out.Path = absolute(ctx, workspace, in.Path); fault.Is(err, fault.NotFound) {
			err = withNamesakes(ctx, workspace, out.Path, err)
		}
		return out, err
	}
	closeFile := sync.OnceFunc(file.Close)
	defer closeFile()
	out.Path = file.Path.String()
	text, err := window.Open(file, file.Size, in.Encoding)
	if err == nil {
		err = refuseUnreadable(call, text)
	}
	if err != nil {
		return out, err
	}
	out.Encoding, text.SkipLines = text.Encoding.Name, workspace.LineSkipper(ctx, file)
	out.Page, err = in.cut(text, window.View{
		Claim: func(want int) int {
			closeFile() // its lock must not be held while other items are awaited
			return call.Claim(want)
		},
		Mask: func(text []byte, from, to int) []byte {
			return workspace.MaskerFor(file).MaskWindow(text, from, to, out.Path)
		},
		Margin: secrets.Margin,
	})
	if err == nil && (out.End > out.Start || out.End == 0) { // a page past the end shows nothing
		workspace.NoteRead(file, out.Start, out.End)
	}
	return out, err
}

// cut takes a zero for an absent field, since some models fill in every one.
func (in readFileInput) cut(text *window.Text, view window.View) (window.Page, error) {
	view.MaxChars = min(cmp.Or(in.MaxChars, in.MaxBytes, defaultReadChars), toolkit.Window)
	offset := *cmp.Or(in.Offset, new(int64))
	byLine := in.FromLine != 0 || in.ToLine != 0 || in.LineNumbers
	switch {
	case offset > 0 && (in.FromLine != 0 || in.ToLine != 0):
		return window.Page{}, fault.New(fault.InvalidArgument, "a read goes by line or by byte; leave out offset, or fromLine and toLine")
	case offset > 0 || !byLine && (in.Offset != nil || in.MaxBytes > 0):
		return text.FileBytes(offset, cmp.Or(in.MaxBytes, math.MaxInt32), view)
	default:
		return text.Lines(in.FromLine, in.ToLine, in.LineNumbers, view)
	}
}

// refuseEncrypted stops a file that starts with head from being read or changed in part.
func refuseEncrypted(call *toolkit.Call, head []byte) error {
	if slices.ContainsFunc(call.Config().EncryptedFileMarkers, func(marker []byte) bool { return bytes.HasPrefix(head, marker) }) {
		return fault.New(fileEncrypted, "the file is locked by disk encryption software; ask the owner to export it again from its application")
	}
	return nil
}

func refuseUnreadable(call *toolkit.Call, text *window.Text) error {
	if err := refuseEncrypted(call, text.Head); err != nil {
		return err
	}
	mediaType, binary := text.Binary()
	switch {
	case !binary:
		return nil
	case strings.HasPrefix(mediaType, "image/"):
		return fault.New(patchhelper.BinaryFile, "the file is an image (%s); use view_image", mediaType)
	default:
		return fault.New(patchhelper.BinaryFile, "the file is binary (%s); inspect it with process_run, fetch it with fs_transfer, or pass encoding if it is text such as utf-16le", mediaType)
	}
}

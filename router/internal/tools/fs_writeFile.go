package tools

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type writeFileInput struct {
	Path                string `json:"path"`
	Content             string `json:"content"`
	Append              bool   `json:"append,omitzero"`
	Force               bool   `json:"force,omitzero" doc:"Despite FILE_CHANGED"`
	PreserveLineEndings bool   `json:"preserveLineEndings" default:"true"`
	Encoding            string `json:"encoding,omitzero"`
}

type writeFileOutput struct {
	Path          string `json:"path"`
	Written       bool   `json:"written"`
	Bytes         int    `json:"bytes" doc:"Written by this item, as stored"`
	Created       bool   `json:"created"`
	ReplacedLines int    `json:"replacedLines,omitzero" doc:"How many lines the overwritten file had"`
}

func fsWriteFile() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_writeFile",
		Title:       "Write files",
		Description: "Creates, replaces or appends to whole files, making parents. For part of a file there is fs_edit.",
		Effect:      toolkit.Changes,
	}, writeFile)
}

func writeFile(ctx context.Context, call *toolkit.Call, in writeFileInput) (out writeFileOutput, err error) {
	workspace, err := fileWorkspace(ctx, call, in.Path)
	if err != nil {
		return out, err
	}
	err = workspace.Change(ctx, []string{in.Path}, func(files []*gate.File) error {
		file := files[0]
		out.Path, out.Created = file.Path.String(), !file.Existed
		if err := in.fill(ctx, call, workspace, file); err != nil {
			return err
		}
		out.Bytes, out.ReplacedLines = len(file.New), file.Removed
		if in.Append {
			out.Bytes -= len(file.Old)
		}
		return nil
	})
	if err != nil {
		return writeFileOutput{Path: absolute(ctx, workspace, in.Path)}, err
	}
	out.Written = true
	return out, nil
}

// fill gives the file its new bytes.
func (in writeFileInput) fill(ctx context.Context, call *toolkit.Call, workspace *gate.Workspace, file *gate.File) error {
	encoding, err := patchhelper.EncodingOf(file.Old, in.Encoding)
	if err != nil {
		return err
	}
	oldText := encoding.Decode(file.Old)
	if in.Append {
		err = refuseEncrypted(call, file.Old)
	} else {
		err = in.checkOverwrite(ctx, workspace, file, oldText)
	}
	if err != nil {
		return err
	}
	content, err := workspace.Restore(ctx, file.Path, []byte(in.Content), oldText)
	if err != nil {
		return err
	}
	stored, err := in.store(file.Old, content, encoding)
	if err != nil {
		return err
	}
	if err := patchhelper.CheckUnmixed(file.Old, stored, in.Encoding); err != nil {
		return err
	}
	file.Set(stored)
	if file.Added = window.CountLines(content); !in.Append {
		file.Removed = window.CountLines(oldText)
	}
	return nil
}

func (in writeFileInput) checkOverwrite(ctx context.Context, workspace *gate.Workspace, file *gate.File, oldText []byte) error {
	if !in.Force && strings.Contains(in.Content, "\uFFFD") && !utf8.Valid(oldText) {
		return fault.New(fault.InvalidArgument, "the file is not UTF-8, and content has U+FFFD where its other bytes were; "+
			"use fs_edit, or read and write it with its encoding, or pass force:true to lose them")
	}
	return workspace.CheckOverwrite(ctx, file, in.Force)
}

func (in writeFileInput) store(old, content []byte, encoding patchhelper.Encoding) ([]byte, error) {
	switch {
	case in.PreserveLineEndings && in.Append:
		return patchhelper.Append(old, string(content), in.Encoding)
	case in.PreserveLineEndings:
		return patchhelper.Rewrite(old, string(content), in.Encoding)
	case in.Append:
		encoding.BOM = ""
		added, err := encoding.Encode(content)
		return slices.Concat(old, added), err
	default:
		return patchhelper.Rewrite(nil, string(content), in.Encoding)
	}
}

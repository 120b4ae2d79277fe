package tools

import (
	"context"
	"slices"
	"strings"

	"codehands/patchhelper"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const maxEditDiffBytes = 12_000

type editInput struct {
	Path     string     `json:"path"`
	Edits    []textEdit `json:"edits"`
	DryRun   bool       `json:"dryRun,omitzero"`
	Encoding string     `json:"encoding,omitzero"`
}

type textEdit struct {
	OldText    string `json:"oldText"`
	NewText    string `json:"newText"`
	ReplaceAll bool   `json:"replaceAll,omitzero"`
}

type editOutput struct {
	Path          string   `json:"path"`
	Diff          *string  `json:"diff,omitzero" doc:"Unified hunks; empty if nothing changed"`
	DiffTruncated bool     `json:"diffTruncated,omitzero" doc:"The edit is whole; history_list with the step has the full diff"`
	DryRun        bool     `json:"dryRun,omitzero"`
	Notes         []string `json:"notes,omitzero" doc:"What was not done to the letter, such as a match with other whitespace"`
}

func fsEdit() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "fs_edit",
		Title:       "Edit files",
		Description: "Replaces literal text, in order, all or nothing per file. oldText must be unique. Returns the diff.",
	}, func(ctx context.Context, call *toolkit.Call, in editInput) (editOutput, error) {
		workspace, err := call.Workspace(ctx, in.Path)
		if err != nil {
			return editOutput{}, err
		}
		var diff patchhelper.Difference
		var out editOutput
		err = workspace.Change(ctx, []string{in.Path}, func(files []*gate.File) (err error) {
			out.Path = files[0].Path.String()
			diff, out.Notes, err = in.apply(ctx, call, workspace, files[0])
			return err
		})
		if err != nil {
			return editOutput{Path: out.Path}, err
		}
		lines := slices.Collect(strings.Lines(workspace.Masker().MaskString(diff.Hunks)))
		shown, next := window.List(lines, 0, call.Claim, window.Weight[string])
		out.Diff, out.DiffTruncated, out.DryRun = new(strings.Join(shown, "")), diff.Truncated || next > 0, in.DryRun
		return out, nil
	})
}

func (in editInput) apply(ctx context.Context, call *toolkit.Call, workspace *gate.Workspace, file *gate.File) (diff patchhelper.Difference, notes []string, err error) {
	if err := mustExist(ctx, workspace, file); err != nil {
		return diff, nil, err
	}
	d, err := openDraft(call, workspace, file, in.Encoding)
	if err != nil {
		return diff, nil, err
	}
	text, notes, err := patchhelper.ApplyEdits(string(d.text), in.edits(workspace.Masker().MaskString))
	if err != nil {
		return diff, nil, err
	}
	edited := []byte(text)
	content, err := d.encode(ctx, edited)
	if err != nil {
		return diff, nil, err
	}
	diff = patchhelper.Diff(d.text, edited, maxEditDiffBytes)
	if !in.DryRun {
		file.Set(content)
		file.Added, file.Removed = diff.Added, diff.Removed
	}
	if diff.Added+diff.Removed == 0 {
		notes = append(notes, "nothing changed; to change line endings, use fs_writeFile with preserveLineEndings:false")
	}
	return diff, notes, nil
}

// edits masks each oldText, since a model may know a secret that it wrote itself.
func (in editInput) edits(mask func(string) string) []patchhelper.Edit {
	edits := make([]patchhelper.Edit, len(in.Edits))
	for i, edit := range in.Edits {
		edits[i] = patchhelper.Edit{OldText: mask(edit.OldText), NewText: edit.NewText, ReplaceAll: edit.ReplaceAll, Indivisible: isInsidePlaceholder}
	}
	return edits
}

package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"codehands/patchhelper"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
)

const maxPatchNotes = 20

type applyPatchInput struct {
	Patch               string `json:"patch"`
	Cwd                 string `json:"cwd" default:"."`
	DryRun              bool   `json:"dryRun,omitzero"`
	AllowOverwrite      bool   `json:"allowOverwrite,omitzero"`
	PreserveLineEndings bool   `json:"preserveLineEndings" default:"true"`
	MaxFiles            int    `json:"maxFiles" default:"50" min:"1" max:"500"`
}

// applyPatchOutput has pointers so that a failed call reports its false values too.
type applyPatchOutput struct {
	DryRun         *bool         `json:"dryRun,omitzero"`
	PartialApplied *bool         `json:"partialApplied,omitzero" doc:"A write failed, and so did putting the files back"`
	DeltaExact     *bool         `json:"deltaExact,omitzero" doc:"changes is exactly what happened, or would"`
	Changes        []patchChange `json:"changes"`
	Notes          []string      `json:"notes,omitzero" doc:"What was not done to the letter, such as a match with other whitespace"`
}

type patchChange struct {
	Operation   patchhelper.Operation `json:"operation" enum:"add,update,delete,move"`
	Path        string                `json:"path"`
	MovePath    string                `json:"movePath,omitzero"`
	Overwritten bool                  `json:"overwritten,omitzero"`
}

func fsApplyPatch() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "fs_applyPatch",
		Title:       "Apply a patch",
		Description: "Applies a unified diff or a `*** Begin Patch` patch to many files, all or nothing.",
	}, func(ctx context.Context, call *toolkit.Call, in applyPatchInput) (applyPatchOutput, error) {
		p := patcher{applyPatchInput: in, call: call, modes: map[*gate.File]bool{}}
		err := p.run(ctx)
		partial := fault.Is(err, gate.PartlyApplied)
		if err != nil && !partial {
			p.changes, p.notes = []patchChange{}, nil
		}
		if len(p.notes) > maxPatchNotes {
			p.notes = append(p.notes[:maxPatchNotes], fmt.Sprintf("and %d more", len(p.notes)-maxPatchNotes))
		}
		return applyPatchOutput{&in.DryRun, &partial, new(!partial), p.changes, p.notes}, err
	})
}

// patcher applies one patch to the files of a change, in memory.
type patcher struct {
	applyPatchInput
	call      *toolkit.Call
	workspace *gate.Workspace
	changes   []patchChange
	notes     []string
	modes     map[*gate.File]bool // whether each is to be executable
}

func (p *patcher) run(ctx context.Context) error {
	parts, err := patchhelper.Parse(p.Patch, p.MaxFiles)
	if err != nil {
		return err
	}
	paths, err := p.locate(ctx, parts)
	if err != nil {
		return err
	}
	if err := p.workspace.Change(ctx, paths, func(files []*gate.File) error { return p.applyAll(ctx, parts, files) }); err != nil {
		return err
	}
	for file, executable := range p.modes {
		if !file.Exists || p.DryRun {
			continue
		}
		if err := p.workspace.SetExecutable(ctx, file.Path, executable); err != nil {
			p.notes = append(p.notes, fmt.Sprintf("%s: the mode was not set: %v", file.Path.Rel(), err))
		}
	}
	return nil
}

// applyAll takes files in the order that locate gives their paths.
func (p *patcher) applyAll(ctx context.Context, parts []patchhelper.FilePatch, files []*gate.File) error {
	rest, reworked := files, 0
	for _, part := range parts {
		source, target := rest[0], rest[0]
		if rest = rest[1:]; part.Operation == patchhelper.Move {
			target, rest = rest[0], rest[1:]
		}
		if err := p.apply(ctx, part, source, target); err != nil {
			return fmt.Errorf("%s: %w", part.Path, err)
		}
		// Each later part for this file takes all of it apart again. Looking ahead refuses before that work is done.
		again := countOf(rest, target)
		if reworked+again*len(target.New) > patchhelper.MaxReworkedBytes {
			return fault.New(fault.LimitReached, "the patch names %s too often for its size; put all of a file's hunks under one header", target.Path.Rel())
		}
		reworked += min(again, 1) * len(target.New)
	}
	err := cmp.Or(refuseCaseTwins(files), refuseFileAsFolder(p.workspace.System(), files))
	if p.DryRun {
		for _, file := range files {
			file.Exists, file.New = file.Existed, file.Old
		}
	}
	return err
}

func countOf(files []*gate.File, file *gate.File) (count int) {
	for _, other := range files {
		if other == file {
			count++
		}
	}
	return count
}

// locate chooses the workspace, and returns each part's path followed by the one it moves to, if any.
func (p *patcher) locate(ctx context.Context, parts []patchhelper.FilePatch) (paths []string, err error) {
	for _, part := range parts {
		if paths = append(paths, part.Path); part.Operation == patchhelper.Move {
			paths = append(paths, part.MovePath)
		}
	}
	if p.Cwd == "." {
		p.workspace, err = p.call.Workspace(ctx, paths[0])
		return paths, err
	}
	if p.workspace, err = p.call.Workspace(ctx, p.Cwd); err != nil {
		return nil, err
	}
	cwd, _, err := p.workspace.Stat(ctx, p.Cwd)
	for i, path := range paths {
		if !isFullPath(p.workspace, path) {
			paths[i] = p.workspace.System().Join(cwd.String(), path)
		}
	}
	return paths, err
}

func (p *patcher) apply(ctx context.Context, part patchhelper.FilePatch, source, target *gate.File) error {
	if !source.Exists {
		part = part.ForMissingFile()
	}
	if namesAFolder(p.workspace, part.Path) || namesAFolder(p.workspace, part.MovePath) {
		return fault.New(fault.NotAFile, "a patch names files, not folders; give the file's full path, and its folders are made")
	}
	change := patchChange{Operation: part.Operation, Path: source.Path.Rel()}
	if part.Operation != patchhelper.Add {
		if err := mustExist(ctx, p.workspace, source); err != nil {
			return err
		}
	}
	change.Overwritten = target.Exists && (part.Operation == patchhelper.Add || target != source)
	if change.Overwritten && !p.AllowOverwrite {
		return fault.New(fault.AlreadyExists, "%s already exists; update it instead, or set allowOverwrite", target.Path)
	}
	content, err := p.contentAfter(ctx, part, source)
	if err != nil {
		return err
	}
	source.Delete()
	if part.Operation != patchhelper.Delete {
		target.Set(content)
	}
	if part.Operation == patchhelper.Move {
		change.MovePath = target.Path.Rel()
		if target.MovedFrom = source.MovedFrom; source.Existed {
			target.MovedFrom = source
		}
	}
	if part.Executable != nil {
		p.modes[target] = *part.Executable
	}
	added, removed := part.Lines()
	target.Added, target.Removed = target.Added+added, target.Removed+removed
	p.changes = append(p.changes, change)
	return nil
}

func (p *patcher) contentAfter(ctx context.Context, part patchhelper.FilePatch, file *gate.File) ([]byte, error) {
	if part.Operation == patchhelper.Add {
		current, _ := patchhelper.Text(file.Old)
		content, err := p.workspace.Restore(ctx, file.Path, []byte(part.Content), current)
		if err != nil || !file.Exists || !p.PreserveLineEndings {
			return content, err
		}
		return patchhelper.Rewrite(file.New, string(content), "")
	}
	if !part.HasHunks() {
		return file.New, nil
	}
	d, err := openDraft(p.call, p.workspace, file, "")
	if err != nil {
		return nil, err
	}
	text, notes, err := part.Expecting(d.show()).Apply(string(d.text))
	if err != nil {
		return nil, err
	}
	if !p.PreserveLineEndings {
		text = patchhelper.WithLF(text)
	}
	if text == string(d.text) && part.Operation == patchhelper.Update {
		notes = append(notes, "the hunks change nothing; line endings are kept unless preserveLineEndings is false")
	}
	for _, note := range notes {
		p.notes = append(p.notes, part.Path+": "+note)
	}
	return d.encode(ctx, []byte(text))
}

// refuseFileAsFolder stops a patch from making one file inside another, which
// only the writes would show, and a dry run makes none.
func refuseFileAsFolder(system policy.System, files []*gate.File) error {
	for _, outer := range files {
		for _, inner := range files {
			if outer.Exists && inner.Exists && len(inner.Path.String()) > len(outer.Path.String()) && system.ContainsAnyCase(outer.Path.String(), inner.Path.String()) {
				return fault.New(fault.NotADirectory, "the patch makes %s both a file and the folder of %s; rename one of them", outer.Path.Rel(), inner.Path.Rel())
			}
		}
	}
	return nil
}

// refuseCaseTwins stops a patch from writing a file and then deleting it under
// another spelling, as it would where names ignore case.
func refuseCaseTwins(files []*gate.File) error {
	for _, gone := range files {
		if gone.Existed && !gone.Exists && slices.ContainsFunc(files, func(kept *gate.File) bool {
			return kept.Exists && kept.Existed && kept.Path.Overlaps(gone.Path) && bytes.Equal(kept.Old, gone.Old)
		}) {
			return fault.New(fault.InvalidArgument, "the patch names %s in two spellings; change its case with fs_move", gone.Path)
		}
	}
	return nil
}

package history

import (
	"context"
	"io"
	"slices"
	"strings"

	"codehands/policy/fault"
)

// captureBefore saves the paths, all below them and their missing parents.
func (h *History) captureBefore(ctx context.Context, paths []string) ([]entry, error) {
	infos, err := h.walk(ctx, paths, nil, h.limits.EditEntries)
	if err != nil {
		return nil, err
	}
	var total int64
	var parents []string
	for _, info := range infos {
		if info.Kind == Absent {
			parents = append(parents, ancestors(info.Path)...)
		} else if hasContent(info.Kind) {
			total += info.Size
		}
	}
	if total > h.limits.EditBytes || len(infos) > h.limits.EditEntries {
		return nil, fault.New(fault.TooLarge, "nothing was changed: one change can save at most %s or %d files for undo, and %s holds more; "+
			"change it in parts, or with a command, which undo covers only in part", mebibytes(h.limits.EditBytes), h.limits.EditEntries, strings.Join(paths, ", "))
	}
	if len(parents) > 0 {
		above, err := h.tree.Stat(ctx, parents)
		if err != nil {
			return nil, err
		}
		infos = sortInfos(append(infos, slices.DeleteFunc(above, func(info Info) bool { return info.Kind != Absent })...))
	}
	entries, err := h.read(ctx, infos, h.blobs.put)
	for _, saved := range entries {
		if err == nil && !saved.restorable() {
			return nil, fault.New(fault.PermissionDenied, "nothing was changed: %s cannot be read, so it cannot be saved for undo; make it readable and repeat the call", saved.name)
		}
	}
	return entries, err
}

// captureAfter keeps only what a diff may show: an undo saves the rest itself.
func (h *History) captureAfter(ctx context.Context, deep, shallow []string) ([]entry, error) {
	infos, err := h.walk(ctx, deep, shallow, h.limits.TreeEntries)
	if err != nil {
		return nil, err
	}
	room := h.limits.EditBytes
	return h.read(ctx, infos, func(v *version, size int64, content io.Reader) error {
		if size > maxDiffBytes || size > room {
			return h.blobs.measure(v, size, content)
		}
		room -= size
		return h.blobs.put(v, size, content)
	})
}

// walk describes the paths, and all below the deep ones. It stops once it has
// found more than limit.
func (h *History) walk(ctx context.Context, deep, shallow []string, limit int) ([]Info, error) {
	infos, err := h.tree.Stat(ctx, slices.Concat(deep, shallow))
	if err != nil {
		return nil, err
	}
	queue := foldersAmong(infos[:len(deep)])
	for len(queue) > 0 && len(infos) <= limit {
		batch := queue[:min(len(queue), foldersPerBatch)]
		listings, err := h.tree.List(ctx, batch)
		if err != nil {
			return nil, err
		}
		queue = queue[len(batch):]
		for _, listing := range listings {
			infos, queue = append(infos, listing.Children...), append(queue, foldersAmong(listing.Children)...)
		}
	}
	return sortInfos(infos), nil
}

func foldersAmong(infos []Info) []string {
	var folders []string
	for _, info := range infos {
		if info.Kind == Folder {
			folders = append(folders, info.Path)
		}
	}
	return folders
}

func sortInfos(infos []Info) []Info {
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(infos, func(a, b Info) bool { return a.Path == b.Path })
}

// read gives an entry for each info, passing the contents through keep.
func (h *History) read(ctx context.Context, infos []Info, keep func(*version, int64, io.Reader) error) ([]entry, error) {
	entries := make([]entry, len(infos))
	var files []Info
	var into []*version
	for i, info := range infos {
		entries[i] = entry{name: info.Path, version: unread(info)}
		if hasContent(info.Kind) && info.Size <= h.limits.EditBytes {
			files, into = append(files, info), append(into, &entries[i].version)
		}
	}
	return entries, h.tree.Read(ctx, files, func(i int, size int64, content io.Reader) error {
		if size > h.limits.EditBytes {
			return nil // it has grown since
		}
		return keep(into[i], size, content)
	})
}

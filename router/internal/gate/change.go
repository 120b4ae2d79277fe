package gate

import (
	"bytes"
	"context"
	"slices"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/audit"
)

// File is one file of a change.
type File struct {
	Path policy.Path
	// Existed and Old are the file as it is.
	Existed bool
	Old     []byte
	// Exists and New are the file as it shall be. They start out as it is.
	Exists bool
	New    []byte
	// MovedFrom gives the file the mode of another one of the same change.
	MovedFrom *File
	// Added and Removed count lines for the owner's timeline.
	Added, Removed int

	viaLink bool
}

// Set gives the file new content, creating it and its parents if need be.
func (f *File) Set(content []byte) { f.Exists, f.New = true, content }

// Delete removes the file.
func (f *File) Delete() { f.Exists, f.New = false, nil }

func (f *File) changed() bool { return f.Exists != f.Existed || !bytes.Equal(f.Old, f.New) }

// Change reads the files at paths, lets edit decide what they become, and
// writes all of that or none. Paths that lead to one file share one *File.
func (w *Workspace) Change(ctx context.Context, paths []string, edit func([]*File) error) error {
	files, unlock, err := w.load(ctx, paths)
	if err == nil {
		defer unlock()
		if err = edit(files); err == nil {
			err = w.commit(ctx, files)
		}
		if err == nil {
			w.noteChanged(files)
		}
	}
	for i, path := range paths {
		action := audit.Action{Kind: "write", Workspace: w.settings.Name, Subject: path}
		if err == nil {
			action.Kind, action.Added, action.Removed = files[i].verb(), files[i].Added, files[i].Removed
		}
		w.call.record(action, err)
	}
	return err
}

func (f *File) verb() string {
	switch {
	case !f.changed():
		return "read"
	case !f.Exists:
		return "remove"
	}
	return "write"
}

// load locks and reads the files. It first takes their paths to hold no link,
// which saves a call each and is safe because reading refuses links.
func (w *Workspace) load(ctx context.Context, paths []string) ([]*File, func(), error) {
	if files, unlock, err := w.loadAt(ctx, paths, w.guess); err == nil {
		return files, unlock, nil
	}
	return w.loadAt(ctx, paths, w.find)
}

func (w *Workspace) loadAt(ctx context.Context, paths []string, find func(context.Context, string, policy.Use) (target, error)) (files []*File, unlock func(), err error) {
	var checked []policy.Path
	var distinct []*File
	for _, path := range paths {
		found, err := find(ctx, path, policy.Write)
		if err != nil {
			return nil, nil, err
		}
		at := slices.Index(checked, found.Path)
		if at < 0 {
			at, checked, distinct = len(checked), append(checked, found.Path), append(distinct, &File{Path: found.Path})
		}
		distinct[at].viaLink = distinct[at].viaLink || found.viaLink
		files = append(files, distinct[at])
	}
	if unlock, err = w.site.host.locks.acquire(ctx, true, checked...); err != nil {
		return nil, nil, err
	}
	for _, file := range distinct {
		file.Old, err = w.onFiles(ctx, func(conn *execclient.Conn) ([]byte, error) { return w.readEditable(ctx, conn, file.Path) })
		if err != nil && !fault.Is(err, fault.NotFound) {
			unlock()
			return nil, nil, err
		}
		file.Existed, file.Exists, file.New = err == nil, err == nil, file.Old
	}
	return files, unlock, nil
}

func (w *Workspace) readEditable(ctx context.Context, conn *execclient.Conn, path policy.Path) ([]byte, error) {
	if size, known := w.knownSize(path); known && size <= wholeReadBytes {
		if content, err := conn.ReadFile(ctx, path.String()); err == nil && len(content) <= wholeReadBytes {
			return content, nil
		}
	}
	found := target{Path: path}
	switch found.Metadata, found.Err = conn.Metadata(ctx, path.String()); {
	case found.Err != nil:
		return nil, found.Err
	case !found.IsFile:
		return nil, notAFile(found)
	}
	if err := CheckSize(path, found.Size); err != nil {
		return nil, err
	}
	return conn.ReadFile(ctx, path.String())
}

// CheckSize refuses a size that a file of a change may not have.
func CheckSize(path policy.Path, size int64) error {
	if size <= execclient.MaxWholeFile {
		return nil
	}
	return fault.New(fault.TooLarge, "%s is or would be over %d MB, too large to edit whole; change it with a command", path, execclient.MaxWholeFile>>20)
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"codehands/router/state"
)

// NoWorkspaces is what to tell an owner whose config approves nothing.
const NoWorkspaces = "the config lists no folder, and one given to `start` is approved only while that runs; keep one with `codehands add DIR`"

// Addition is a workspace to approve.
type Addition struct {
	Folder   string // as typed: a folder, dir/*, or host:path
	Name     string
	ReadOnly bool
}

// Add approves folders: all of them, or none. Adding one again changes only the settings given.
// A host that is not yet under machines is added there, to be reached by ssh.
func Add(dir state.Dir, additions ...Addition) error {
	return edit(dir, func(f *file) error {
		for _, addition := range additions {
			if err := f.add(addition); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *file) add(a Addition) error {
	if strings.Contains(a.Folder, "://") { // or its scheme would become an ssh host
		return errors.New("that is a URL; name a folder on this machine, or one on another as host:path")
	}
	target, err := f.target(a.Folder)
	if err != nil {
		return err
	}
	e := entry{Path: target.Path, Name: a.Name, Machine: target.Machine, ReadOnly: a.ReadOnly}
	if target.Machine == "" {
		e.Path = abbreviate(target.Path)
		_, err = existingFolder(target.Path)
	}
	if err := cmp.Or(err, checkRoot(target.Path, target.Machine, f.path)); err != nil {
		return err
	}
	if _, known := f.Machines[e.Machine]; e.Machine != "" && !known {
		host, _, _ := strings.Cut(a.Folder, ":")
		if err := cmp.Or(f.document.Ensure("", "machines", struct{}{}), f.document.Set("/machines", e.Machine, map[string]string{"ssh": host})); err != nil {
			return err
		}
	}
	if err := f.put(target, e); err != nil {
		return err
	}
	return f.reread()
}

// put writes a new entry, or e's settings into the one that already approves the folder.
func (f *file) put(target Workspace, e entry) error {
	existing, approved := f.claimOn(target)
	switch {
	case approved && e.plain():
		return nil
	case !approved && e.plain() && e.Machine == "":
		return f.append(e.Path)
	case !approved:
		return f.append(e)
	}
	pointer, err := f.ownObject(existing)
	if err == nil && e.Name != "" {
		err = f.document.Set(pointer, "name", e.Name)
	}
	if err == nil && e.ReadOnly {
		err = f.document.Set(pointer, "readOnly", true)
	}
	return err
}

// Remove withdraws a workspace, given as a path, dir/*, host:path or name.
func Remove(dir state.Dir, typed string) error {
	return edit(dir, func(f *file) error {
		target, err := f.target(typed)
		if err != nil {
			return err
		}
		resolved, _ := f.resolve(nil) // the entry to remove may be what makes the file invalid
		if named := slices.IndexFunc(resolved.claims, func(c claim) bool { return c.Name == typed }); named >= 0 {
			target = resolved.claims[named].Workspace
		}
		entries := f.entriesFor(target)
		for _, index := range slices.Backward(entries) {
			if err := f.document.Remove("/workspaces", index); err != nil {
				return err
			}
		}
		if err := f.reread(); err != nil {
			return err
		}
		if left, approved := f.claimOn(target); approved {
			pattern := f.Workspaces[left.entry].Path
			return fmt.Errorf("%s is approved by %q, so nothing was removed; remove that, then add the folders that you want to keep", target.Path, pattern)
		}
		return unless(len(entries) > 0, fmt.Sprintf("%s is not a workspace in %s; `codehands config --show` lists them", typed, f.path))
	})
}

// target reads a folder as typed. Like scp, it takes a colon before any slash to
// mean another machine, where a relative path starts at the home.
func (f *file) target(typed string) (Workspace, error) {
	host, path, remote := strings.Cut(typed, ":")
	if !remote || host == "" || strings.ContainsAny(host, `/\`) || filepath.VolumeName(typed) != "" {
		path, err := Absolute(typed)
		return Workspace{Path: path}, err
	}
	name := host[strings.LastIndex(host, "@")+1:]
	if known, taken := f.Machines[name]; taken && known.SSH != host {
		name = host // the same computer under another user is another machine
	}
	for other, machine := range f.Machines {
		if _, taken := f.Machines[name]; !taken && machine.SSH == host {
			name = other
		}
	}
	if _, err := locate(path, name); err != nil {
		path = "~/" + path
	}
	return Workspace{Path: path, Machine: name}, unless(name != "", typed+" names no host; write it as host:path")
}

// entriesFor finds the entries whose own path is the target's.
func (f *file) entriesFor(target Workspace) (indexes []int) {
	for i, e := range f.Workspaces {
		path, err := locate(e.Path, e.Machine)
		if err == nil && (Workspace{Path: path, Machine: e.Machine}).identity() == target.identity() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// claimOn finds what approves a folder or a dir/* pattern.
func (f *file) claimOn(target Workspace) (claim, bool) {
	resolved, _ := f.resolve(nil)
	for _, c := range resolved.claims {
		if c.identity() == target.identity() {
			return c, true
		}
	}
	if entries := f.entriesFor(target); len(entries) > 0 {
		return claim{target, entries[0], byPath}, true
	}
	return claim{}, false
}

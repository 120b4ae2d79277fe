package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxWorkspaces = 2000

// A claim is one reason why a folder is approved. The strongest gives it its settings.
type claim struct {
	Workspace
	entry    int // its index in the file's workspaces
	strength strength
}

type strength int

const (
	byLoan strength = iota // named on the command line
	byPattern
	byPatternWithSettings
	byPath
	byPathWithSettings
)

// A reading is a Config together with what it was made from.
type reading struct {
	config   *Config
	claims   []claim // one for each of config.Workspaces
	patterns []stamp // the folders whose children are approved
}

// resolve checks the file's values and looks at the disk for the folders they name.
func (f *file) resolve(lent []string) (r reading, err error) {
	if r.config, err = f.globals(); err != nil {
		return r, err
	}
	if _, err := f.workspace(entry{}, 0); err != nil {
		return r, err // the top-level settings are checked even if no workspace uses them
	}
	for _, folder := range lent {
		if err := r.addLent(f, folder); err != nil {
			return r, err
		}
	}
	for i := range f.Workspaces {
		if err := r.addEntry(f, i); err != nil {
			return r, err
		}
	}
	if r.claims, err = f.strongest(r.claims); err != nil {
		return r, err
	}
	if err := f.name(r.claims); err != nil {
		return r, err
	}
	for _, claim := range r.claims {
		r.config.Workspaces = append(r.config.Workspaces, claim.Workspace)
	}
	return r, nil
}

func (r *reading) addLent(f *file, folder string) error {
	workspace, err := f.workspace(entry{}, 0)
	workspace.Path = folder
	return cmp.Or(err, r.add(claim{workspace, -1, byLoan}, f.path))
}

func (r *reading) addEntry(f *file, index int) error {
	e := f.Workspaces[index]
	if _, known := f.Machines[e.Machine]; e.Machine != "" && !known {
		return f.faultAt(fmt.Errorf("there is no machine %q; add it under \"machines\"", e.Machine), "workspaces", index, "machine")
	}
	workspace, err := f.workspace(e, index)
	if err != nil {
		return err
	}
	if workspace.Path, err = locate(e.Path, e.Machine); err == nil {
		made := claim{workspace, index, byPath}
		if isPattern(workspace.Path) {
			made.strength = byPattern
		}
		if !e.plain() {
			made.strength++
		}
		err = r.add(made, f.path)
	}
	return f.faultAt(err, "workspaces", index, "path")
}

func isPattern(path string) bool { return filepath.Base(path) == "*" }

// add records a claim, or for dir/* one on each child. Like a shell it passes over
// hidden children. It passes over links too, as they lead outside what was approved.
func (r *reading) add(c claim, configFile string) error {
	switch {
	case len(r.claims) >= maxWorkspaces:
		return fmt.Errorf("there are more than %d workspaces; approve fewer folders", maxWorkspaces)
	case !isPattern(c.Path):
		r.claims = append(r.claims, c)
		return checkRoot(c.Path, c.Machine, configFile)
	case c.Machine != "":
		return errors.New("/* works only on this machine; list the other machine's folders one by one")
	case c.Name != "":
		return errors.New("a path that ends in /* stands for many folders; remove its name")
	}
	parent := filepath.Dir(c.Path)
	r.patterns = append(r.patterns, stampOf(parent))
	children, _ := os.ReadDir(parent) // a missing folder is only a warning
	for _, child := range children {
		c.Path = filepath.Join(parent, child.Name())
		if child.IsDir() && child.Name()[0] != '.' && !isPattern(c.Path) && checkRoot(c.Path, "", configFile) == nil {
			if err := r.add(c, configFile); err != nil {
				return err
			}
		}
	}
	return nil
}

// strongest keeps one claim for each folder, in the place of its first.
func (f *file) strongest(claims []claim) (kept []claim, err error) {
	places := map[[2]string]int{}
	for _, c := range claims {
		place, seen := places[c.identity()]
		switch {
		case !seen:
			places[c.identity()] = len(kept)
			kept = append(kept, c)
		case c.strength > kept[place].strength:
			kept[place] = c
		case c.strength == kept[place].strength && (c.strength == byPathWithSettings || c.strength == byPatternWithSettings):
			return nil, f.faultAt(fmt.Errorf("%s is listed twice with settings; merge the two", c.Path), "workspaces", c.entry)
		}
	}
	return kept, nil
}

func (w Workspace) identity() [2]string {
	if w.Machine != "" {
		return [2]string{w.Machine, strings.TrimRight(w.Path, `/\`)}
	}
	return [2]string{"", realPath(w.Path)}
}

// workspace merges an entry's settings over the top-level ones. A list replaces a list.
func (f *file) workspace(e entry, index int) (Workspace, error) {
	top, own := f.Sandbox, e.Sandbox
	w := Workspace{
		Name: e.Name, Machine: e.Machine, ReadOnly: e.ReadOnly,
		AllowedHosts:     given(e.AllowedHosts, f.AllowedHosts),
		AllowUnsandboxed: given(e.AllowUnsandboxed, f.AllowUnsandboxed),
		Env:              map[string]string{},
		Sandbox: Sandbox{
			Enabled:   *cmp.Or(own.Enabled, top.Enabled, new(true)),
			Network:   cmp.Or(own.Network, top.Network, NetworkAllowlist),
			HostPorts: given(own.HostPorts, top.HostPorts),
		},
	}
	maps.Copy(w.Env, f.Env)
	maps.Copy(w.Env, e.Env)
	locateAll := func(key string, own, top []string) (paths []string, err error) {
		place := []any{"sandbox", key}
		if own != nil {
			place = []any{"workspaces", index, "sandbox", key}
		}
		for i, written := range given(own, top) {
			path, err := locate(written, e.Machine)
			if err != nil {
				return nil, f.faultAt(err, append(place, i)...)
			}
			paths = append(paths, path)
		}
		return paths, nil
	}
	var badReadable, badWritable error
	w.Sandbox.Readable, badReadable = locateAll("readable", own.Readable, top.Readable)
	w.Sandbox.Writable, badWritable = locateAll("writable", own.Writable, top.Writable)
	return w, cmp.Or(f.checkSettings(e.settings, "workspaces", index), badReadable, badWritable)
}

func given[T any](own, inherited []T) []T {
	if own == nil {
		return slices.Clip(inherited)
	}
	return own
}

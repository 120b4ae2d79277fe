package config

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"codehands/router/config/jsonc"
	"codehands/router/state"
)

//go:embed template.jsonc
var template string

// Init writes the commented config, with the given folders as its workspaces.
// It leaves an existing file alone, whatever that holds.
func Init(dir state.Dir, folders []string) (created bool, err error) {
	unlock, err := lock(dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := os.Lstat(Path(dir)); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	f, err := decode(Path(dir), []byte(template))
	for i := 0; err == nil && i < len(folders); i++ {
		err = f.add(Addition{Folder: folders[i]})
	}
	if err == nil {
		err = f.save()
	}
	return err == nil, err
}

// AllowHost saves a host in the allowedHosts of the named workspace alone.
func (s *Store) AllowHost(workspace, host string) error {
	return s.allow(workspace, "allowedHosts", host, func(w Workspace) []string { return w.AllowedHosts })
}

// AllowUnsandboxed saves a rule in the allowUnsandboxed of the named workspace alone.
func (s *Store) AllowUnsandboxed(workspace, rule string) error {
	return s.allow(workspace, "allowUnsandboxed", rule, func(w Workspace) []string { return w.AllowUnsandboxed })
}

func (s *Store) allow(name, key, item string, listOf func(Workspace) []string) error {
	return edit(s.dir, func(f *file) error {
		resolved, err := f.resolve(s.latest.Load().lent)
		if err != nil {
			return err
		}
		index := slices.IndexFunc(resolved.claims, func(c claim) bool { return c.Name == name || c.Machine == "" && c.Path == name })
		if index < 0 {
			return fmt.Errorf("%q is no longer a workspace, so nothing was saved", name)
		}
		claim := resolved.claims[index]
		if slices.Contains(listOf(claim.Workspace), item) {
			return nil
		}
		pointer, err := f.ownObject(claim)
		if err != nil {
			return err
		}
		// A workspace's list replaces the top-level one, so it starts as a copy of that.
		inherited := append([]string{}, listOf(claim.Workspace)...)
		return cmp.Or(f.document.Ensure(pointer, key, inherited), f.document.Append(pointer+"/"+key, item))
	})
}

// ownObject gives a workspace an object that applies to it alone, and returns its pointer.
func (f *file) ownObject(c claim) (pointer string, err error) {
	if c.strength >= byPath {
		pointer = "/workspaces/" + strconv.Itoa(c.entry)
		if f.document.Root.Find(pointer).Value.Kind() == '"' {
			err = f.document.Replace("/workspaces", c.entry, f.Workspaces[c.entry])
		}
		return pointer, err
	}
	var own entry
	if c.strength != byLoan {
		own = f.Workspaces[c.entry]
	}
	own.Path = abbreviate(c.Path)
	return "/workspaces/" + strconv.Itoa(len(f.Workspaces)), f.append(own)
}

func (f *file) append(item any) error {
	return cmp.Or(f.document.Ensure("", "workspaces", []string{}), f.document.Append("/workspaces", item))
}

// edit changes the file's document, and saves it only if the result is valid.
func edit(dir state.Dir, change func(*file) error) error {
	unlock, err := lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := read(dir)
	if err != nil {
		return err
	}
	if err := change(f); err != nil {
		return err
	}
	return f.save()
}

func (f *file) save() error {
	if err := f.reread(); err != nil {
		return err
	}
	return jsonc.WriteFile(f.path, f.document.Bytes())
}

// reread brings f's values in line with its edited document.
func (f *file) reread() error {
	edited, err := decode(f.path, f.document.Bytes())
	if err == nil {
		*f = *edited
		_, err = f.resolve(nil)
	}
	if err != nil { // its line is one of a text that the owner never sees
		return fmt.Errorf("nothing was saved, as the result would be invalid: %w", err)
	}
	return nil
}

func lock(dir state.Dir) (unlock func(), err error) {
	if err := os.MkdirAll(string(dir), state.DirMode); err != nil {
		return nil, err
	}
	held := flock.New(dir.Path("config.lock"))
	return func() { _ = held.Close() }, held.Lock()
}

package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"codehands/router/config/jsonc"
	"codehands/router/state"
)

// Store serves the newest valid config. It is safe for concurrent use.
type Store struct {
	dir     state.Dir
	latest  atomic.Pointer[snapshot]
	watcher watcher

	reloading sync.Mutex
	loans     []*[]string
}

type snapshot struct {
	reading
	lent   []string
	good   *file // the last valid file
	fault  error
	stamps []stamp
}

// Path is the config file.
func Path(dir state.Dir) string { return dir.Path("config.json") }

// Open reads the config. An invalid one is an error that names the file, the line and the cause.
func Open(dir state.Dir) (*Store, error) {
	s := &Store{dir: dir}
	s.latest.Store(&snapshot{})
	if fault := s.reload().fault; fault != nil {
		return nil, fault
	}
	return s, nil
}

// Current reflects every save made before the call. It returns the same pointer until something changes.
func (s *Store) Current() *Config { return s.fresh().config }

// Fault says why the file on disk is not the config in use, or is nil.
func (s *Store) Fault() error { return s.fresh().fault }

// Warnings are the things in the config that are valid but will not work today.
func (s *Store) Warnings() (warnings []string) {
	latest := s.fresh()
	var folders, shared []string
	for _, pattern := range latest.patterns {
		folders = append(folders, pattern.path)
	}
	for _, workspace := range latest.config.Workspaces {
		if workspace.Machine == "" {
			folders = append(folders, workspace.Path)
			shared = append(append(shared, workspace.Sandbox.Readable...), workspace.Sandbox.Writable...)
		}
	}
	if slices.ContainsFunc(latest.config.Workspaces, func(w Workspace) bool { return strings.Contains(w.Env["PATH"], "$") }) {
		warnings = append(warnings, "the $ in env.PATH is not expanded, so commands will miss programs; list every folder, or extend PATH in your login shell instead")
	}
	for _, folder := range folders {
		if err := checkFolder(folder); err != nil {
			warnings = append(warnings, "the workspace "+err.Error())
		}
	}
	slices.Sort(shared)
	for _, path := range slices.Compact(shared) {
		if holdsHome(path) {
			warnings = append(warnings, "the sandbox is not given "+path+", which holds your whole home; list narrower paths in sandbox.readable and sandbox.writable")
		} else if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, "the sandbox is not given "+path+", which does not exist; correct the path, or create it and restart CodeHands")
		}
	}
	return warnings
}

// Lend approves folders, ahead of the configured ones, until withdraw is called.
// If one is missing or refused, nothing changes.
func (s *Store) Lend(typed []string) (withdraw func(), err error) {
	if len(typed) == 0 {
		return func() {}, nil
	}
	folders := make([]string, len(typed))
	for i := range typed {
		if folders[i], err = existingFolder(typed[i]); err != nil {
			return nil, err
		}
	}
	if _, err := s.fresh().good.resolve(folders); err != nil {
		return nil, err
	}
	s.changeLoans(func() { s.loans = append(s.loans, &folders) })
	return func() {
		s.changeLoans(func() { s.loans = slices.DeleteFunc(s.loans, func(loan *[]string) bool { return loan == &folders }) })
	}, nil
}

func (s *Store) changeLoans(change func()) {
	s.reloading.Lock()
	change()
	s.reloading.Unlock()
	s.reload()
}

func (s *Store) fresh() *snapshot {
	latest := s.latest.Load()
	if slices.ContainsFunc(latest.stamps, stamp.stale) {
		return s.reload()
	}
	return latest
}

func (s *Store) reload() *snapshot {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	previous := s.latest.Load()
	// Stamped before it is read, so that a save in between is noticed next time.
	next := &snapshot{stamps: []stamp{stampOf(Path(s.dir))}}
	for _, loan := range slices.Backward(s.loans) {
		next.lent = append(next.lent, *loan...)
	}
	if next.good, next.fault = read(s.dir); next.fault == nil {
		next.reading, next.fault = next.good.resolve(next.lent)
	}
	if next.fault != nil {
		next.good, next.reading = previous.good, previous.again(next.lent)
	}
	next.stamps = append(next.stamps, next.patterns...)
	if reflect.DeepEqual(next.config, previous.config) {
		next.config = previous.config
	}
	s.latest.Store(next)
	s.watcher.wake()
	return next
}

// again keeps the last good file in force, following its dir/* folders as before.
func (s *snapshot) again(lent []string) reading {
	if s.good != nil {
		if resolved, err := s.good.resolve(lent); err == nil {
			return resolved
		}
	}
	kept := s.reading
	kept.patterns = nil
	for _, pattern := range s.patterns {
		kept.patterns = append(kept.patterns, stampOf(pattern.path))
	}
	return kept
}

func read(dir state.Dir) (*file, error) {
	data, err := jsonc.ReadFile(Path(dir), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; run `codehands init` to create it", Path(dir), fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	return decode(Path(dir), data)
}

// existingFolder resolves a folder, or a dir/* pattern, as typed on a command line.
func existingFolder(typed string) (string, error) {
	path, err := Absolute(typed)
	if err != nil {
		return "", err
	}
	if isPattern(path) {
		return path, checkFolder(path[:len(path)-1])
	}
	return path, checkFolder(path)
}

func checkFolder(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; create it or correct the path", path)
	case err != nil:
		return fmt.Errorf("%s cannot be opened (%w); check its permissions", path, errors.Unwrap(err))
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name the folder that holds it", path)
	}
	return nil
}

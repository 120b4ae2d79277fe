package auth

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"codehands/router/state"
)

const formatVersion = 1

// document is a stored value that the core and the command line share. Every
// read costs one stat, so a change by either holds for the very next request.
type document[T any] struct {
	path    string
	writing sync.Mutex
	cached  atomic.Pointer[reading[T]]
}

type reading[T any] struct {
	file  fs.FileInfo
	value T
}

// get returns the current value, which the caller must not modify.
func (d *document[T]) get() (value T, err error) {
	file, err := os.Stat(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	if last := d.cached.Load(); last != nil && os.SameFile(last.file, file) &&
		last.file.ModTime().Equal(file.ModTime()) && last.file.Size() == file.Size() {
		return last.value, nil
	}
	if value, err = state.Load[T](d.path, formatVersion); err == nil {
		d.cached.Store(&reading[T]{file, value})
	}
	return value, err
}

// update changes the value while no other process can. If change fails, nothing is saved.
func (d *document[T]) update(change func(*T) error) error {
	return d.locked(func() error {
		value, err := state.Load[T](d.path, formatVersion)
		if err != nil {
			return err
		}
		if err := change(&value); err != nil {
			return err
		}
		return state.Save(d.path, formatVersion, value)
	})
}

// replace stores value whatever was there, so it also mends a damaged file.
func (d *document[T]) replace(value T) error {
	return d.locked(func() error { return state.Save(d.path, formatVersion, value) })
}

func (d *document[T]) locked(write func() error) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	defer d.cached.Store(nil)
	if err := os.MkdirAll(filepath.Dir(d.path), state.DirMode); err != nil {
		return err
	}
	lock := flock.New(d.path+".lock", flock.SetPermissions(state.FileMode))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(write(), lock.Unlock())
}

// Package state locates CodeHands' private folder and stores small, versioned
// documents in it. Files are 0600 in folders of 0700.
package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tailscale.com/atomicfile"
)

// The modes of everything in the state folder.
const (
	FileMode = 0o600
	DirMode  = 0o700
)

// Dir is the absolute path of the state folder.
type Dir string

// Locate returns $CODEHANDS_HOME, or else ~/.codehands. It creates nothing.
// A leading ~ is expanded, since a client's config passes the variable with no shell.
func Locate() (Dir, error) {
	path, err := ExpandHome(cmp.Or(os.Getenv("CODEHANDS_HOME"), "~/.codehands"))
	if err != nil {
		return "", fmt.Errorf("%w; set CODEHANDS_HOME to a folder for CodeHands' state", err)
	}
	path, err = filepath.Abs(path)
	return Dir(path), err
}

// ExpandHome replaces a leading ~ with the owner's home.
func ExpandHome(path string) (string, error) {
	rest, marked := strings.CutPrefix(path, "~")
	if !marked || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + rest, err
}

// Path names a file or folder inside d.
func (d Dir) Path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

// WriteFile replaces the file at path in one step, making its folder if needed.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, data, FileMode)
}

type document[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Save stores data at path, marked with the version of its format.
func Save[T any](path string, version int, data T) error {
	encoded, err := json.MarshalIndent(document[T]{version, data}, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(encoded, '\n'))
}

// Load reads what Save stored. A missing file gives the zero value.
func Load[T any](path string, version int) (T, error) {
	var data T
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return data, nil
	} else if err != nil {
		return data, err
	}
	var stored document[json.RawMessage]
	if err = json.Unmarshal(encoded, &stored); err == nil {
		if stored.Version != version {
			return data, fmt.Errorf("%s has format %d and this CodeHands reads format %d; upgrade CodeHands", path, stored.Version, version)
		}
		err = json.Unmarshal(stored.Data, &data)
	}
	if err != nil {
		return data, fmt.Errorf("%s is damaged (%w); restore it, or move it away to start afresh", path, err)
	}
	return data, nil
}

package history

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// handle is an open folder. Its methods take one name and follow no link. An
// os.Root follows those that stay inside it, so whatever is opened must be the
// very thing that the folder lists.
type handle struct{ root *os.Root }

func openHandle(path string) (handle, error) {
	root, err := os.OpenRoot(path)
	return handle{root}, err
}

func (h handle) enter(name string) (handle, error) {
	listed, err := h.root.Lstat(name)
	if err != nil {
		return handle{}, err
	} else if !listed.IsDir() {
		return handle{}, syscall.ENOTDIR
	}
	root, err := h.root.OpenRoot(name)
	if err != nil {
		return handle{}, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(listed, opened) {
		return handle{}, errors.Join(fs.ErrNotExist, root.Close())
	}
	return handle{root}, nil
}

func (h handle) close() { _ = h.root.Close() }

func (h handle) stat(name string) (status, error) {
	info, err := h.root.Lstat(name)
	if err != nil {
		return status{}, err
	}
	written, born := info.ModTime().UnixNano(), info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	return status{kind: kindOf(info), mode: info.Mode().Perm(), size: info.Size(), written: written, changed: written, born: born}, nil
}

// kindOf overlooks ModeIrregular, which Windows sets on files in cloud folders.
func kindOf(info fs.FileInfo) Kind {
	switch info.Mode().Type() &^ fs.ModeIrregular {
	case 0:
		return File
	case fs.ModeSymlink:
		return Link
	case fs.ModeDir:
		return Folder
	}
	return Absent
}

func (h handle) names([]byte) ([]string, error) {
	folder, err := h.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(-1)
}

func (h handle) open(name string) (*os.File, error) {
	file, err := h.root.Open(name)
	if err != nil {
		return nil, err
	}
	opened, statErr := file.Stat()
	if listed, err := h.root.Lstat(name); statErr != nil || err != nil || !os.SameFile(listed, opened) {
		return nil, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, nil
}

func (h handle) create(name string) (*os.File, error) {
	return h.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (h handle) readLink(name string) (string, error) { return h.root.Readlink(name) }
func (h handle) remove(name string) error             { return h.root.Remove(name) }
func (h handle) symlink(target, name string) error    { return h.root.Symlink(target, name) }
func (h handle) rename(from, to string) error         { return h.root.Rename(from, to) }
func (h handle) mkdir(name string) error              { return h.root.Mkdir(name, ownerAccess) }
func (h handle) chmod(mode fs.FileMode) error         { return h.root.Chmod(".", mode) }

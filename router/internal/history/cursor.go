package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
)

// cursor holds open the folders on the way to the last one asked for. Each was
// opened from its parent, so a link swapped in later redirects nothing.
type cursor struct {
	tree    *Local
	names   []string
	folders []handle // the root, then one for each name
	// leapt is the folder at leaptTo, which the system reached in one step.
	leapt   handle
	leaptTo string
}

func (c *cursor) close() {
	c.keep(0)
	if c.leaptTo != "" {
		c.leapt.close()
	}
}

func (c *cursor) keep(depth int) {
	for _, folder := range c.folders[depth:] {
		folder.close()
	}
	c.folders, c.names = c.folders[:depth], c.names[:max(0, depth-1)]
}

func (c *cursor) parentOf(path string) (handle, string, error) {
	if c.tree.forbidden.holds(path) {
		return handle{}, "", fs.ErrPermission
	}
	parent, name := split(path)
	if c.leaptTo == "" && len(c.folders) == 0 { // most cursors visit one folder
		if folder, ok := leap(c.tree.root + "/" + parent); ok {
			c.leapt, c.leaptTo = folder, parent
		}
	}
	if parent == c.leaptTo {
		return c.leapt, name, nil
	}
	folder, err := c.open(parent)
	return folder, name, err
}

func (c *cursor) open(path string) (handle, error) {
	if len(c.folders) == 0 {
		root, err := c.tree.openRoot()
		if err != nil {
			return root, err
		}
		c.folders = append(c.folders, root)
	}
	depth := 0
	for name := range strings.SplitSeq(path, "/") {
		if name == "." {
			continue
		}
		if depth == len(c.names) || c.names[depth] != name {
			c.keep(depth + 1)
			folder, err := c.folders[depth].enter(name)
			if err != nil {
				return folder, err
			}
			c.folders, c.names = append(c.folders, folder), append(c.names, name)
		}
		depth++
	}
	c.keep(depth + 1)
	return c.folders[depth], nil
}

// openRoot accepts a folder that has replaced the root, as after a fresh clone,
// but not a link to one.
func (l *Local) openRoot() (handle, error) {
	root, err := openHandle(l.root)
	if err != nil {
		return root, err
	}
	opened, err := root.stat(".")
	if err == nil && (opened.identity == 0 || opened.identity != l.verified.Load()) {
		if resolved, _ := filepath.EvalSymlinks(l.root); resolved != l.root {
			err = fmt.Errorf("%s now leads through a link", l.root)
		}
	}
	if err != nil {
		root.close()
		return root, err
	}
	l.verified.Store(opened.identity)
	return root, nil
}

// content opens a file or link without following it.
func (c *cursor) content(info Info) (io.ReadCloser, int64, error) {
	folder, name, err := c.parentOf(info.Path)
	if err != nil {
		return nil, 0, err
	}
	if info.Kind == Link {
		target, err := folder.readLink(name)
		return io.NopCloser(strings.NewReader(target)), int64(len(target)), err
	}
	file, err := folder.open(name)
	if err != nil {
		return nil, 0, err
	}
	opened, err := file.Stat()
	if err != nil || opened.Mode().Type()&^fs.ModeIrregular != 0 {
		return nil, 0, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, opened.Size(), nil
}

func (c *cursor) write(write Write) error {
	parent, name, err := c.parentOf(write.Path)
	switch {
	case err != nil:
		return err
	case write.Kind == Absent:
		return parent.remove(name)
	case write.Kind != Folder:
		return replace(parent, name, write)
	}
	if err := parent.mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := c.open(write.Path)
	if err != nil {
		return err
	}
	return folder.chmod(write.Mode)
}

func replace(folder handle, name string, write Write) error {
	_ = folder.remove(scratchName) // left by a crash, if it is there at all
	err := assemble(folder, write)
	if err == nil {
		err = folder.rename(scratchName, name)
	}
	if err != nil {
		_ = folder.remove(scratchName)
	}
	return err
}

func assemble(folder handle, write Write) error {
	if write.Kind == Link {
		target, err := io.ReadAll(write.Content)
		if err != nil {
			return err
		}
		return folder.symlink(string(target), scratchName)
	}
	file, err := folder.create(scratchName)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, write.Content)
	return errors.Join(err, file.Chmod(write.Mode), file.Close())
}

package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// cursor holds open the folders on the way to the last one asked for. An
// os.Root follows links that stay inside it, so each folder is opened from its
// parent and must be the very one that the parent lists.
type cursor struct {
	tree    *Local
	names   []string
	folders []*os.Root // the root, then one for each name
}

func (c *cursor) close() { c.keep(0) }

func (c *cursor) keep(depth int) {
	for _, folder := range c.folders[depth:] {
		_ = folder.Close()
	}
	c.folders, c.names = c.folders[:depth], c.names[:max(0, depth-1)]
}

func (c *cursor) parentOf(path string) (*os.Root, string, error) {
	parent, name := split(path)
	folder, err := c.open(parent)
	return folder, name, err
}

func (c *cursor) open(path string) (*os.Root, error) {
	if len(c.folders) == 0 {
		root, err := c.tree.openRoot()
		if err != nil {
			return nil, err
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
			if err := c.enter(name); err != nil {
				return nil, err
			}
		}
		depth++
	}
	c.keep(depth + 1)
	return c.folders[depth], nil
}

func (c *cursor) enter(name string) error {
	parent := c.folders[len(c.folders)-1]
	listed, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	if !listed.IsDir() || c.tree.isForbidden(listed) {
		return fmt.Errorf("%s: %w", name, syscall.ENOTDIR)
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(listed, opened) {
		return errors.Join(cmp.Or(err, fmt.Errorf("%s was replaced: %w", name, fs.ErrNotExist)), folder.Close())
	}
	c.folders, c.names = append(c.folders, folder), append(c.names, name)
	return nil
}

// openRoot accepts a folder that has replaced the root, as after a fresh clone,
// but not a link to one.
func (l *Local) openRoot() (*os.Root, error) {
	root, err := os.OpenRoot(l.root)
	if err != nil {
		return nil, err
	}
	opened, err := root.Stat(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	if known := l.verified.Load(); known != nil && os.SameFile(*known, opened) {
		return root, nil
	}
	resolved, _ := filepath.EvalSymlinks(l.root)
	if listed, err := os.Lstat(l.root); err != nil || resolved != l.root || !os.SameFile(listed, opened) {
		return nil, errors.Join(fmt.Errorf("%s now leads through a link", l.root), root.Close())
	}
	l.verified.Store(&opened)
	return root, nil
}

// content opens a file or link without following it.
func (c *cursor) content(info Info) (io.ReadCloser, int64, error) {
	folder, name, err := c.parentOf(info.Path)
	if err != nil {
		return nil, 0, err
	}
	if info.Kind == Link {
		target, err := folder.Readlink(name)
		return io.NopCloser(strings.NewReader(target)), int64(len(target)), err
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe swapped in must not block
	if err != nil {
		return nil, 0, err
	}
	opened, statErr := file.Stat()
	listed, err := folder.Lstat(name)
	if statErr != nil || err != nil || typeOf(listed) != 0 || !os.SameFile(listed, opened) {
		return nil, 0, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, opened.Size(), nil
}

func (c *cursor) chmodFolder(write Write) error {
	folder, err := c.open(write.Path)
	if err != nil {
		return err
	}
	return folder.Chmod(".", write.Mode)
}

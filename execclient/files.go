package execclient

import (
	"context"
	"slices"

	"github.com/sourcegraph/jsonrpc2"
)

// pathParams refuses a link in any part of the path, for the methods that know how.
type pathParams struct {
	Path           fileURI `json:"path"`
	FollowSymlinks bool    `json:"followSymlinks"`
}

// Metadata describes a file or folder.
type Metadata struct {
	IsDirectory  bool  `json:"isDirectory"`
	IsFile       bool  `json:"isFile"`
	IsSymlink    bool  `json:"isSymlink"`
	Size         int64 `json:"size"`
	CreatedAtMs  int64 `json:"createdAtMs"`
	ModifiedAtMs int64 `json:"modifiedAtMs"`
}

// Metadata describes path. It fails if any part of path is a link.
func (c *Conn) Metadata(ctx context.Context, path string) (Metadata, error) {
	var found Metadata
	err := c.call(ctx, "fs/getMetadata", pathParams{Path: fileURI(path)}, &found)
	return found, explain(err, path)
}

// Lookup is the answer for one path of a batch.
type Lookup struct {
	Metadata
	Err error
}

// MetadataBatch describes many paths at once. With followLinks, a link is
// described by its target and marked IsSymlink; without, it is an error.
func (c *Conn) MetadataBatch(ctx context.Context, paths []string, followLinks bool) ([]Lookup, error) {
	lookups := make([]Lookup, 0, len(paths))
	for batch := range slices.Chunk(paths, 1024) {
		params := struct {
			Paths          []fileURI `json:"paths"`
			FollowSymlinks bool      `json:"followSymlinks"`
		}{FollowSymlinks: followLinks}
		for _, path := range batch {
			params.Paths = append(params.Paths, fileURI(path))
		}
		var result struct {
			Results []struct {
				Found  Metadata        `json:"Ok"`
				Failed *jsonrpc2.Error `json:"Err"`
			} `json:"results"`
		}
		if err := c.call(ctx, "fs/getMetadataBatch", params, &result); err != nil {
			return nil, err
		} else if len(result.Results) != len(batch) {
			return nil, ErrLost
		}
		for i, answer := range result.Results {
			lookup := Lookup{Metadata: answer.Found}
			if answer.Failed != nil {
				lookup.Err = explain(&serverError{answer.Failed}, batch[i])
			}
			lookups = append(lookups, lookup)
		}
	}
	return lookups, nil
}

// Canonicalize follows every link in path, which must exist.
func (c *Conn) Canonicalize(ctx context.Context, path string) (string, error) {
	var result pathParams
	err := c.call(ctx, "fs/canonicalize", pathParams{Path: fileURI(path)}, &result)
	return string(result.Path), explain(err, path)
}

// MaxWholeFile is the most that ReadFile and WriteFile should be given.
// Larger files go through Open.
const MaxWholeFile = 32 << 20

// ReadFile returns a whole regular file. It fails if any part of path is a link.
func (c *Conn) ReadFile(ctx context.Context, path string) ([]byte, error) {
	var result struct {
		Data []byte `json:"dataBase64"`
	}
	err := c.call(ctx, "fs/readFile", pathParams{Path: fileURI(path)}, &result)
	return result.Data, explain(err, path)
}

// WriteFile rewrites a file in place, so its mode and hard links survive, or
// creates it in a folder that exists. It fails if any part of path is a link.
func (c *Conn) WriteFile(ctx context.Context, path string, data []byte) error {
	params := struct {
		pathParams
		Data []byte `json:"dataBase64"`
	}{pathParams{Path: fileURI(path)}, data}
	return explain(c.call(ctx, "fs/writeFile", params, nil), path)
}

// CreateDirectory makes a folder. It fails if any part of path is a link.
func (c *Conn) CreateDirectory(ctx context.Context, path string, parents bool) error {
	params := struct {
		pathParams
		Recursive bool `json:"recursive"`
	}{pathParams{Path: fileURI(path)}, parents}
	return explain(c.call(ctx, "fs/createDirectory", params, nil), path)
}

// Remove deletes a file or an empty folder. It fails if any part of path is a link.
func (c *Conn) Remove(ctx context.Context, path string) error {
	return c.remove(ctx, path, false)
}

// RemoveTree deletes a folder with all it holds, a file, or a link but never
// its target. It follows links on the way to path, so it belongs in a sandbox.
func (c *Conn) RemoveTree(ctx context.Context, path string) error {
	return c.remove(ctx, path, true)
}

func (c *Conn) remove(ctx context.Context, path string, tree bool) error {
	params := struct {
		pathParams
		Recursive bool `json:"recursive"`
		Force     bool `json:"force"` // always sent, as the server's default is true
	}{pathParams: pathParams{fileURI(path), tree}, Recursive: tree}
	return explain(c.call(ctx, "fs/remove", params, nil), path)
}

// Copy copies a file or folder with its modes, overwriting and merging. It
// follows links on the way, so it belongs in a sandbox, and it empties a file
// that is copied onto itself.
func (c *Conn) Copy(ctx context.Context, from, to string) error {
	params := struct {
		From      fileURI `json:"sourcePath"`
		To        fileURI `json:"destinationPath"`
		Recursive bool    `json:"recursive"`
	}{fileURI(from), fileURI(to), true}
	return explain(c.call(ctx, "fs/copy", params, nil), to)
}

// Entry is one name in a folder. A link looks like its target.
type Entry struct {
	Name        string `json:"fileName"`
	IsDirectory bool   `json:"isDirectory"`
	IsFile      bool   `json:"isFile"`
	// IsSymlink is the gate's mark on a link that the server left out.
	IsSymlink bool `json:"isSymlink,omitzero"`
}

// ReadDirectory lists a folder in no order, without its dangling links. It
// follows links, so it belongs in a sandbox.
func (c *Conn) ReadDirectory(ctx context.Context, path string) ([]Entry, error) {
	var result struct {
		Entries []Entry `json:"entries"`
	}
	err := c.call(ctx, "fs/readDirectory", pathParams{Path: fileURI(path)}, &result)
	return result.Entries, explain(err, path)
}

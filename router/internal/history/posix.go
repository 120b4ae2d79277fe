package history

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
)

func (r Remote) output(ctx context.Context, script string, arguments []string, stdin io.Reader) (output []byte, err error) {
	err = r.stream(ctx, script, arguments, stdin, func(stdout io.Reader) (err error) {
		if output, err = io.ReadAll(io.LimitReader(stdout, maxListingBytes+1)); len(output) > maxListingBytes {
			return fmt.Errorf("a listing of files is over %s; add bulk folders to .gitignore", mebibytes(maxListingBytes))
		}
		return err
	})
	return output, err
}

// stream runs a script while consume reads its output.
func (r Remote) stream(ctx context.Context, script string, arguments []string, stdin io.Reader, consume func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		writer.CloseWithError(r.Shell(ctx, append([]string{"sh", "-c", script, "sh"}, arguments...), stdin, writer))
	}()
	if err := consume(reader); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, reader)
	return err
}

// asArgument keeps a name from being taken for an option.
func asArgument(path string) string {
	if path == "." {
		return path
	}
	return "./" + path
}

func argumentBatches(paths []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var batch []string
		size := 0
		for i, path := range paths {
			batch, size = append(batch, asArgument(path)), size+len(path)+16
			if size > maxArgumentBytes || i == len(paths)-1 {
				if !yield(batch) {
					return
				}
				batch, size = nil, 0
			}
		}
	}
}

func kindOfPOSIX(mode int64) Kind {
	switch mode & 0o170000 {
	case 0o100000:
		return File
	case 0o120000:
		return Link
	case 0o040000:
		return Folder
	}
	return Absent
}

// specialBits are the modes 1000, 2000 and 4000.
func specialBits() [3]fs.FileMode {
	return [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}
}

func fromPOSIX(posix int64) fs.FileMode {
	mode := fs.FileMode(posix).Perm()
	for i, bit := range specialBits() {
		if posix&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

func toPOSIX(mode fs.FileMode) uint32 {
	posix := uint32(mode.Perm())
	for i, bit := range specialBits() {
		if mode&bit != 0 {
			posix |= 0o1000 << i
		}
	}
	return posix
}

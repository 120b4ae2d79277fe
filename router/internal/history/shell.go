package history

import (
	"context"
	"fmt"
	"io"
	"iter"
)

// Shell runs argv in a workspace's root. Its standard input need not be closed.
// It fails unless the command exits with 0.
type Shell func(ctx context.Context, argv []string, stdin io.Reader, stdout io.Writer) error

const (
	// maxArgumentBytes stays well below every system's limit for one command.
	maxArgumentBytes = 96 << 10
	// maxListingBytes bounds what one command may say about files.
	maxListingBytes = 64 << 20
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

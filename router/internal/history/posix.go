package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"time"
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

// parseStats reads what statPrelude describes.
func parseStats(output []byte, each func(info Info, marker bool)) error {
	records := strings.Split(string(output), "//\n")
	now, err := strconv.ParseInt(records[0], 10, 64)
	if err != nil || len(records) < 2 || records[len(records)-1] != "" {
		return errors.New("the machine's listing of files is incomplete")
	}
	for _, record := range records[1 : len(records)-1] {
		var fields [5]int64
		rest := record
		for i := range fields {
			field, after, _ := strings.Cut(rest, " ")
			if fields[i], err = parseField(field, i); err != nil {
				return fmt.Errorf("stat printed %.200q", record)
			}
			rest = after
		}
		mode, size, written, changed := fields[0], fields[1], fields[3], fields[4]
		info := Info{
			Path: strings.TrimPrefix(rest, "./"), Kind: kindOfPOSIX(mode), Mode: fromPOSIX(mode), Size: size, Written: written * int64(time.Second),
			// Times are in whole seconds, so both lean to the recent side.
			Age: time.Duration(now-written-1) * time.Second, Fresh: now-changed < 2, Stamp: stampOf(fields[:]...),
		}
		if size < 0 || !fs.ValidPath(strings.ToValidUTF8(info.Path, "?")) {
			return fmt.Errorf("stat printed %.200q", record)
		}
		each(info, mode == 0)
	}
	return nil
}

// parseField reads the mode, in hex, or a later field. An inode can need all 64 bits.
func parseField(field string, index int) (int64, error) {
	switch index {
	case 0:
		return strconv.ParseInt(field, 16, 64)
	case 2:
		inode, err := strconv.ParseUint(field, 10, 64)
		return int64(inode), err
	}
	return strconv.ParseInt(field, 10, 64)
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

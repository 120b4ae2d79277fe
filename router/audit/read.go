package audit

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"codehands/router/state"
)

const followInterval = 150 * time.Millisecond

// Reader reads the log while another process writes and rotates it. It keeps
// no file open, since on Windows that would prevent rotation.
type Reader struct {
	path    string
	offset  int64  // how much of the current file has been read
	rotated string // the newest rotated file at that time
}

// Tail returns the last count records, oldest first, and a Reader of those that follow.
func Tail(dir state.Dir, count int) ([]Record, *Reader, error) {
	reader := &Reader{path: Path(dir)}
	older := reader.rotatedFiles()
	if len(older) > 0 {
		reader.rotated = older[len(older)-1]
	}
	var records []Record
	for i, path := range slices.Backward(append(older, reader.path)) {
		found, end, err := lastRecords(path, count-len(records))
		if err != nil {
			return nil, nil, err
		}
		if i == len(older) {
			reader.offset = end
		}
		if records = append(found, records...); len(records) >= count {
			break
		}
	}
	return records, reader, nil
}

// Follow passes the new records, even if there are none, to show several times a second until ctx ends.
func (r *Reader) Follow(ctx context.Context, show func([]Record)) error {
	for tick := time.Tick(followInterval); ; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		records, err := r.Next()
		show(records)
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// Next returns the records written since the last call.
func (r *Reader) Next() (records []Record, err error) {
	for {
		found, end, err := readFrom(r.path, r.offset)
		older := r.rotatedFiles()
		next := slices.IndexFunc(older, func(path string) bool { return path > r.rotated })
		if next < 0 {
			r.offset = end
			return append(records, found...), err
		}
		// The file that the offset belongs to has been renamed: finish that one first.
		if found, _, err = readFrom(older[next], r.offset); err != nil {
			return records, err
		}
		records = append(records, found...)
		r.offset, r.rotated = 0, older[next]
	}
}

// rotatedFiles are oldest first, as their names hold the time.
func (r *Reader) rotatedFiles() (paths []string) {
	folder := filepath.Dir(r.path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "audit-") && strings.HasSuffix(name, ".jsonl") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// lastRecords reads ever more of a file's end until that holds count records.
func lastRecords(path string, count int) (records []Record, end int64, err error) {
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	for span := int64(16 << 10); ; span *= 8 {
		records, end, err = readFrom(path, max(0, size-span))
		if err != nil || len(records) > count || span >= size {
			return records[max(0, len(records)-count):], end, err
		}
	}
}

// readFrom decodes the whole lines after offset, passing over any that are cut short.
func readFrom(path string, offset int64) (records []Record, end int64, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, offset, nil
	} else if err != nil {
		return nil, offset, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, offset, rotateAtMB<<20))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	for encoded := range bytes.Lines(text) {
		var decoded line
		if json.Unmarshal(encoded, &decoded, lineFormat) != nil {
			continue
		}
		if decoded.Version != formatVersion {
			return records, offset, fmt.Errorf("%s has format %d and this CodeHands reads format %d; upgrade CodeHands", path, decoded.Version, formatVersion)
		}
		records = append(records, decoded.Record)
	}
	return records, offset + int64(len(text)), err
}

package jobs

import (
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"codehands/router/state"
)

const (
	spillAt  = 128 << 10 // output shorter than this never waits for the disk
	heldTail = 32 << 10  // what a spill leaves in memory, for redraws and full disks
)

// extent is a range of a tape that one file holds.
type extent struct{ from, to int64 }

// tape is the text of one stream: files, then a buffer. Offsets count from the
// first byte ever written, and any range that neither holds is a gap.
type tape struct {
	path     string // a file's name is this and its first offset
	fileSize int64
	files    []extent
	buffer   []byte
	bufferAt int64
	shown    int64 // text before this has a seq, so it can no longer be redrawn
	failure  error
}

func (t *tape) size() int64 { return t.bufferAt + int64(len(t.buffer)) }

func (t *tape) fileName(file extent) string { return fmt.Sprintf("%s.%d", t.path, file.from) }

func (t *tape) onDisk() (total int64) {
	for _, file := range t.files {
		total += file.to - file.from
	}
	return total
}

// fixed is the offset before which nothing can be taken back.
func (t *tape) fixed() int64 { return max(t.shown, t.bufferAt) }

// rewind takes back the text after offset, as far as it may.
func (t *tape) rewind(offset int64) {
	t.buffer = t.buffer[:max(offset, t.fixed())-t.bufferAt]
}

// flush copies the buffer up to offset to the disk, and reports whether it could.
func (t *tape) flush(offset int64) bool {
	text := t.buffer[:max(0, offset-t.bufferAt)]
	if len(text) == 0 {
		return true
	}
	file, last := extent{t.bufferAt, offset}, len(t.files)-1
	continues := last >= 0 && t.files[last].to == t.bufferAt && t.files[last].to-t.files[last].from < t.fileSize
	if continues {
		file.from = t.files[last].from
	}
	if err := writeAt(t.fileName(file), text, t.bufferAt-file.from); err != nil {
		t.failure = err
		return false
	}
	if continues {
		t.files = t.files[:last]
	}
	t.files = append(t.files, file)
	t.discard(offset)
	return true
}

// spill keeps the buffer small. What the disk refuses becomes a gap.
func (t *tape) spill() {
	offset := t.bufferAt + int64(runeStart(t.buffer, len(t.buffer)-heldTail))
	if !t.flush(offset) {
		t.discard(offset)
	}
}

func (t *tape) discard(offset int64) {
	t.buffer = t.buffer[:copy(t.buffer, t.buffer[offset-t.bufferAt:])]
	t.bufferAt = offset
}

// dropMiddle deletes the middle file, and reports whether there was one.
func (t *tape) dropMiddle() bool {
	if len(t.files) < 3 {
		return false
	}
	middle := (len(t.files) - 1) / 2
	_ = os.Remove(t.fileName(t.files[middle])) // at worst it goes with the job's folder
	t.files = slices.Delete(t.files, middle, middle+1)
	return true
}

// runs lists the unbroken ranges that the tape holds.
func (t *tape) runs() []extent {
	var runs []extent
	for _, next := range append(slices.Clip(t.files), extent{t.bufferAt, t.size()}) {
		if last := len(runs) - 1; last >= 0 && runs[last].to == next.from {
			runs[last].to = next.to
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}

// read returns a copy of a range that lies within one run.
func (t *tape) read(from, to int64) ([]byte, error) {
	text := make([]byte, to-from)
	for _, file := range t.files {
		if start, end := max(from, file.from), min(to, file.to); start < end {
			if err := readAt(t.fileName(file), text[start-from:end-from], start-file.from); err != nil {
				return nil, err
			}
		}
	}
	if start := max(from, t.bufferAt); start < to {
		copy(text[start-from:], t.buffer[start-t.bufferAt:])
	}
	return text, nil
}

func writeAt(name string, text []byte, offset int64) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, state.FileMode)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(text, offset); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

func readAt(name string, text []byte, offset int64) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(text, offset)
	return err
}

// runeStart moves index back to the start of the character that it falls in.
func runeStart(text []byte, index int) int {
	for index > 0 && index < len(text) && !utf8.RuneStart(text[index]) {
		index--
	}
	return index
}

package history

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"codehands/router/state"
)

// journalFormat opens every journal and carries the version of the format.
const journalFormat = "codehands history 1\n"

// frameSize covers the length and the CRC-32 that precede each record.
const frameSize = 8

// span is the place of one record in the journal.
type span struct {
	offset int64
	length uint32
}

// journal is an append-only file of records. Those that a full disk refused
// stay readable in pending, and the next flush tries them again.
type journal struct {
	file    *os.File
	written int64
	pending encoder
}

// openJournal opens or creates the journal at path.
func openJournal(path string) (*journal, error) {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		if err := state.WriteFile(path, []byte(journalFormat)); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR, state.FileMode)
	if err != nil {
		return nil, err
	}
	format := make([]byte, len(journalFormat))
	if _, err := file.ReadAt(format, 0); err != nil || string(format) != journalFormat {
		_ = file.Close()
		return nil, fmt.Errorf("%s starts with %q, not %q; upgrade CodeHands, or move that folder away to start afresh", path, format, journalFormat)
	}
	return &journal{file: file, written: int64(len(journalFormat))}, nil
}

// replay passes on every whole record, and cuts off a torn end.
func (j *journal) replay(each func(at span, record *decoder)) error {
	info, err := j.file.Stat()
	if err != nil {
		return err
	}
	reader := bufio.NewReaderSize(io.NewSectionReader(j.file, j.written, info.Size()), 64<<10)
	var frame [frameSize]byte
	var record []byte
	for j.written+frameSize <= info.Size() {
		if _, err := io.ReadFull(reader, frame[:]); err != nil {
			return err
		}
		at := span{j.written + frameSize, binary.LittleEndian.Uint32(frame[:])}
		if at.length == 0 || at.offset+int64(at.length) > info.Size() {
			break
		}
		record = append(record[:0], make([]byte, at.length)...)
		if _, err := io.ReadFull(reader, record); err != nil {
			return err
		}
		if crc32.ChecksumIEEE(record) != binary.LittleEndian.Uint32(frame[4:]) {
			break
		}
		each(at, &decoder{rest: record})
		j.written = at.offset + int64(at.length)
	}
	if j.written == info.Size() {
		return nil
	}
	return j.file.Truncate(j.written)
}

// add appends a record, which reaches the disk with the next flush.
func (j *journal) add(kind recordKind, fields func(*encoder)) span {
	start := len(j.pending) + frameSize
	j.pending = append(j.pending, make([]byte, frameSize)...)
	j.pending.number(uint64(kind))
	fields(&j.pending)
	record := j.pending[start:]
	binary.LittleEndian.PutUint32(j.pending[start-frameSize:], uint32(len(record)))
	binary.LittleEndian.PutUint32(j.pending[start-4:], crc32.ChecksumIEEE(record))
	return span{j.written + int64(start), uint32(len(record))}
}

func (j *journal) flush() error {
	if len(j.pending) == 0 {
		return nil
	}
	if _, err := j.file.WriteAt(j.pending, j.written); err != nil {
		return err
	}
	j.written += int64(len(j.pending))
	if j.pending = j.pending[:0]; cap(j.pending) > 64<<10 {
		j.pending = nil
	}
	return nil
}

// read returns the fields of the record at a span, after its kind.
func (j *journal) read(at span) *decoder {
	record := &decoder{rest: make([]byte, at.length)}
	if at.offset >= j.written {
		copy(record.rest, j.pending[at.offset-j.written:])
	} else if _, err := j.file.ReadAt(record.rest, at.offset); err != nil {
		return &decoder{err: err}
	}
	record.number()
	return record
}

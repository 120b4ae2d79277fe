package control

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrTooLong is the error of a line over a Lines' limit. The next line can still be read.
var ErrTooLong = fmt.Errorf("the message is over %d MB; send less at once, or use fs_transfer for a large file", MaxMessage>>20)

// Lines reads MCP's stdio framing: one message a line.
type Lines struct {
	reader *bufio.Reader
	limit  int
}

// NewLines reads lines of up to limit bytes.
func NewLines(from io.Reader, limit int) *Lines {
	return &Lines{bufio.NewReaderSize(from, 64<<10), limit}
}

// Next returns a copy of the next line that is not blank, ending in a newline.
// With ErrTooLong it returns the two ends of the line, where its id may be found.
func (l *Lines) Next() ([]byte, error) {
	for {
		line, err := l.next()
		line = bytes.TrimPrefix(line, []byte("\uFEFF")) // .NET and PowerShell may begin with a BOM
		if err != nil || len(bytes.TrimSpace(line)) > 0 {
			return line, err
		}
	}
}

func (l *Lines) next() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := l.reader.ReadSlice('\n')
		size += len(part)
		tooLong := size > l.limit+len("\r\n")
		if tooLong && len(parts) > 2 {
			parts = [][]byte{parts[0], parts[len(parts)-1]}
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
		case err != nil:
			return nil, err
		case tooLong:
			return bytes.Join(append(parts, part), nil), ErrTooLong
		default:
			return bytes.Join(append(parts, part), nil), nil
		}
	}
}

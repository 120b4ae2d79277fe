package secrets

import (
	"errors"
	"io"

	"codehands/patchhelper"
)

// CopyBlock is how much CopyUnlessSecret reads at a time.
const CopyBlock = 256 << 10

// ErrFound ends a copy that has met a secret.
var ErrFound = errors.New("the file holds a secret")

// CopyUnlessSecret copies a file with flat memory, and stops with ErrFound
// before any byte of a secret is written.
func (m *Masker) CopyUnlessSecret(out io.Writer, file io.Reader, origin string) error {
	buffer := make([]byte, Margin+CopyBlock)
	var encoding patchhelper.Encoding
	for held := 0; ; held = copy(buffer, buffer[held+CopyBlock-Margin:held+CopyBlock]) {
		n, err := io.ReadFull(file, buffer[held:held+CopyBlock])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		block := buffer[:held+n]
		if held == 0 {
			encoding, _ = patchhelper.EncodingOf(block, "") // only a name can be wrong
		}
		text := block
		if !encoding.IsUTF8() {
			text = encoding.Decode(block)
		}
		if len(m.Find(text, origin)) > 0 {
			return ErrFound
		}
		if !last {
			block = block[:len(block)-Margin] // a secret may start here and end in the next block
		}
		if _, err := out.Write(block); err != nil || last {
			return err
		}
	}
}

package jobs

import (
	"bytes"
	"unicode/utf8"
)

const (
	// wideRun is how many letters in a row show that text is wide. It is fewer
	// than a secret and its name have, and more than most lists have names of one letter.
	wideRun = 5
	padding = 3 // the most NULs before a letter, as in UTF-32
)

// narrower takes the NULs out of UTF-16, in which no secret would be recognised.
// It goes by runs of Latin-1 letters, which look alike in both byte orders, as
// output may begin anywhere in a file and turn back to UTF-8 at any point.
type narrower struct {
	held []byte // from a NUL on, what cannot be judged without more
	wide bool
}

// narrow returns chunk with its wide runs in UTF-8, and whether it had any.
func (n *narrower) narrow(chunk []byte, final bool) (text []byte, found bool) {
	if len(n.held) > 0 {
		chunk, n.held = append(n.held, chunk...), nil
	}
	for len(chunk) > 0 {
		if !n.wide {
			plain := bytes.IndexByte(chunk, 0)
			if plain < 0 {
				break
			}
			text, chunk = append(text, chunk[:plain]...), chunk[plain:]
			text, n.wide = cutByteOrderMark(text)
		}
		letters, length, open := wideLetters(chunk)
		nuls := len(chunk) - len(bytes.TrimLeft(chunk, "\x00"))
		n.wide = n.wide || letters == wideRun
		found = found || n.wide
		switch {
		case n.wide && length > 0:
			for _, b := range chunk[:length] {
				if b != 0 {
					text = utf8.AppendRune(text, rune(b))
				}
			}
			chunk = chunk[length:]
		case open && !final:
			n.held = bytes.Clone(chunk)
			return text, found
		case n.wide: // in little-endian order the last letter's NUL is left
			n.wide, chunk = false, chunk[min(nuls, padding):]
		default:
			nuls = max(nuls-padding, 1)
			text, chunk = append(text, chunk[:nuls]...), chunk[nuls:]
		}
	}
	if text == nil {
		return chunk, found
	}
	return append(text, chunk...), found
}

// wideLetters counts up to wideRun letters that each follow their padding, and
// reports whether text ran out before there were that many.
func wideLetters(text []byte) (letters, length int, open bool) {
	for at, b := range text {
		nuls := at - length
		if letters == wideRun || nuls > padding || b != 0 && nuls == 0 || b == 0xFF {
			return letters, length, false
		} else if b != 0 {
			letters, length = letters+1, at+1
		}
	}
	return letters, length, len(text)-length <= padding
}

// cutByteOrderMark takes a mark from the end of what came before a NUL.
func cutByteOrderMark(text []byte) ([]byte, bool) {
	if last := len(text) - 1; last > 0 && bytes.HasSuffix(text[:last], []byte("\xff\xfe")) {
		return utf8.AppendRune(text[:last-2], rune(text[last])), true
	}
	return bytes.CutSuffix(text, []byte("\xfe\xff"))
}

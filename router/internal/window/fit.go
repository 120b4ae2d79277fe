package window

import (
	"unicode/utf8"
)

// Claim returns how many of the wanted characters the response has room for.
type Claim func(want int) int

// Weight is how many characters text takes inside a JSON string.
func Weight[T string | []byte](text T) int {
	weight := 0
	for i := range len(text) {
		weight += int(byteWeights[text[i]])
	}
	return weight
}

var byteWeights = func() (weights [256]uint8) {
	for b := range weights {
		weights[b] = uint8(byteWeight(byte(b)))
	}
	return weights
}()

func byteWeight(b byte) int {
	switch {
	case b == '"', b == '\\', b == '\n', b == '\t', b == '\r':
		return len(`\n`)
	case b < ' ':
		return len(`\u0000`)
	case utf8.RuneStart(b):
		return 1
	default:
		return 0
	}
}

// fit returns the length of the longest start of text whose characters cost no
// more than room. It takes one character in any case, so that paging ends.
func fit(text []byte, room int, cost func(first byte) int) int {
	length := 0
	for length < len(text) {
		if room -= max(1, cost(text[length])); room < 0 && length > 0 {
			break
		}
		_, size := utf8.DecodeRune(text[length:])
		length += size
	}
	return length
}

// runeStart moves at back to the start of the character that it points into.
func runeStart(text []byte, at int) int {
	for start := at - 1; start >= max(0, at-utf8.UTFMax+1); start-- {
		if _, size := utf8.DecodeRune(text[start:]); start+size > at {
			return start
		}
	}
	return at
}

// List returns the entries from offset on that there is room for, at least
// one, and the offset of the rest, which is 0 if nothing is left.
func List[E any](entries []E, offset int, claim Claim, weigh func(E) int) (page []E, next int) {
	page = entries[min(offset, len(entries)):]
	want := 0
	for _, entry := range page {
		want += weigh(entry)
	}
	room := claim(want)
	for i, entry := range page {
		if room -= weigh(entry); room < 0 && i > 0 {
			return page[:i], offset + i
		}
	}
	return page, 0
}

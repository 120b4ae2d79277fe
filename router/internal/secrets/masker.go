// Package secrets replaces secret values with stable placeholders on the way to
// a model or a log, and puts them back on the way to a file.
//
// It knows the values of a workspace's .env files, well-known token shapes and
// private keys. A placeholder never spans lines, so line numbers stay true, and
// masking twice changes nothing. It is a rail, not a boundary: a command can
// still print a secret in another encoding.
package secrets

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"codehands/router/state"
)

// Margin is the context that MaskWindow needs on each side of a window.
const Margin = 8192

const (
	placeholderStart = "[secret:"
	placeholderBytes = len(placeholderStart) + 2*idBytes + len("]")
	idBytes          = 6
)

// Key makes placeholders stable for one owner and useless for guessing a value.
type Key [32]byte

// LoadKey reads the key in the state folder, making it on first use.
func LoadKey(dir state.Dir) (Key, error) {
	const version = 1
	path := dir.Path("masking.json")
	seed, err := state.Load[string](path, version)
	if err == nil && seed == "" {
		seed = rand.Text()
		err = state.Save(path, version, seed)
	}
	return sha256.Sum256([]byte(seed)), err
}

// Masker masks text. It is safe for concurrent use.
//
// An origin is the absolute path of the file that a text came from, or empty.
// It decides where the text's placeholders may be restored.
type Masker struct {
	key   Key
	index atomic.Pointer[index]
	store *store // nil unless it came from Open

	mu   sync.Mutex
	seen map[string]*sighting // by placeholder
	// inherited counts the first values, which only earlier runs have met.
	inherited int
}

// New returns a masker that knows token shapes and private keys.
func New(key Key) *Masker {
	m := &Masker{key: key, seen: map[string]*sighting{}}
	m.index.Store(shapesOnly())
	return m
}

// Mask returns text with each secret replaced. The result may be text itself.
func (m *Masker) Mask(text []byte, origin string) []byte {
	return m.MaskWindow(text, 0, len(text), origin)
}

// MaskString is Mask for text that came from no file.
func (m *Masker) MaskString(text string) string {
	copied := []byte(text)
	if masked := m.Mask(copied, ""); !bytes.Equal(masked, copied) {
		return string(masked)
	}
	return text
}

// MaskWindow masks text[from:to], where text holds up to Margin bytes more on
// each side. A secret belongs to the window in which it starts, so consecutive
// windows join to the masked whole.
func (m *Masker) MaskWindow(text []byte, from, to int, origin string) []byte {
	if IsEnvFile(origin) {
		m.Learn(wholeLines(text, from >= Margin, len(text)-to >= Margin))
	}
	return m.replace(text, from, to, m.index.Load().find(text), origin)
}

func wholeLines(text []byte, cutAtStart, cutAtEnd bool) []byte {
	if cutAtStart {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if cutAtEnd {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	return text
}

func (m *Masker) replace(text []byte, from, to int, spans []span, origin string) []byte {
	if len(spans) == 0 {
		return text[from:to]
	}
	masked := make([]byte, 0, to-from+placeholderBytes)
	for _, span := range spans {
		if span.end <= from || span.start >= to {
			continue
		}
		if span.start >= from {
			secret := text[span.start:span.end]
			placeholder := m.placeholder(secret)
			m.remember(placeholder, secret, origin)
			masked = append(append(masked, text[from:span.start]...), placeholder...)
		}
		from = min(span.end, to)
	}
	return append(masked, text[from:to]...)
}

func (m *Masker) placeholder(secret []byte) string {
	// Cut to six bytes, a keyed hash cannot be extended, so it needs no HMAC.
	sum := sha256.Sum256(append(m.key[:len(m.key):len(m.key)], secret...))
	return placeholderStart + hex.EncodeToString(sum[:idBytes]) + "]"
}

// Finding says where a secret is, and never what it is.
type Finding struct {
	Line int
	Kind string
}

// Find lists the secrets in a whole file, a private key counting once.
func (m *Masker) Find(text []byte, origin string) []Finding {
	if IsEnvFile(origin) {
		m.Learn(text)
	}
	var findings []Finding
	line, counted := 1, 0
	for _, span := range m.index.Load().find(text) {
		line += bytes.Count(text[counted:span.start], []byte("\n"))
		counted = span.start
		if span.kind != "" {
			findings = append(findings, Finding{line, span.kind})
		}
	}
	return findings
}

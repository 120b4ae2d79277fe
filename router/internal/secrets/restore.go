package secrets

import (
	"bytes"
	"slices"

	"codehands/policy/fault"
)

// Misplaced is the code for a placeholder where its value may not go.
const Misplaced fault.Code = "SECRET_PLACEHOLDER"

const (
	maxSightings = 10_000
	maxOrigins   = 16
)

// A sighting is a secret with the files in which it was masked.
type sighting struct {
	secret  []byte
	origins []string
}

func (m *Masker) remember(placeholder string, secret []byte, origin string) {
	if origin == "" {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.seen[placeholder]
	if seen == nil {
		if len(m.seen) >= maxSightings {
			clear(m.seen) // a secret is still restored to any file that holds it
		}
		seen = &sighting{secret: bytes.Clone(secret)}
		m.seen[placeholder] = seen
	}
	if len(seen.origins) < maxOrigins && !slices.Contains(seen.origins, origin) {
		seen.origins = append(seen.origins, origin)
	}
}

// Destination is the file that a text is about to be written to.
type Destination struct {
	Path    string
	Current []byte                 // its text now, unmasked
	Tracked func(path string) bool // whether git tracks a file; rarely called, and may be nil
}

// Restore puts the values back for the placeholders in text. A value may go to
// the file that it came from, or anywhere if it came from a tracked file. Any
// other placeholder is refused, unless the file already holds it as plain text.
func (m *Masker) Restore(text []byte, to Destination) ([]byte, error) {
	at := nextPlaceholder(text)
	if at < 0 {
		return text, nil
	}
	if IsEnvFile(to.Path) {
		m.Learn(to.Current)
	}
	values := map[string][]byte{}
	for _, span := range m.index.Load().find(to.Current) {
		secret := to.Current[span.start:span.end]
		values[m.placeholder(secret)] = secret
	}
	literal := placeholdersIn(to.Current)
	restored := make([]byte, 0, len(text))
	for ; at >= 0; at = nextPlaceholder(text) {
		placeholder := string(text[at : at+placeholderBytes])
		secret, known := values[placeholder]
		switch {
		case literal[placeholder] && known:
			return nil, fault.New(Misplaced, "%s holds both %s as plain text and the secret that it stands for; change it with a command such as sed", to.Path, placeholder)
		case literal[placeholder]:
			secret = []byte(placeholder)
		case !known:
			var err error
			if secret, err = m.fromElsewhere(placeholder, to); err != nil {
				return nil, err
			}
			values[placeholder] = secret
		}
		restored = append(append(restored, text[:at]...), secret...)
		text = text[at+placeholderBytes:]
	}
	return append(restored, text...), nil
}

func (m *Masker) sighting(placeholder string) sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	if found := m.seen[placeholder]; found != nil {
		return *found
	}
	return sighting{}
}

func (m *Masker) fromElsewhere(placeholder string, to Destination) ([]byte, error) {
	seen := m.sighting(placeholder)
	if len(seen.origins) == 0 {
		return nil, fault.New(Misplaced, "%s stands for no secret in %s; read the file that holds the secret again, and copy its placeholder exactly", placeholder, to.Path)
	}
	if slices.Contains(seen.origins, to.Path) || to.Tracked != nil && slices.ContainsFunc(seen.origins, to.Tracked) {
		return seen.secret, nil
	}
	return nil, fault.New(Misplaced, "%s stands for a secret from %s and can only be written back there; have the code read it from that file or the environment", placeholder, seen.origins[0])
}

// Refuse returns an error if any text holds a placeholder. It is for commands,
// their input, requests and all else that is not written to a file.
func Refuse(texts ...string) error {
	for _, text := range texts {
		if at := nextPlaceholder([]byte(text)); at >= 0 {
			return fault.New(Misplaced, "%s is a placeholder, not the secret itself; let a command load the real value, as in `set -a; . ./.env; …`", text[at:at+placeholderBytes])
		}
	}
	return nil
}

func placeholdersIn(text []byte) map[string]bool {
	found := map[string]bool{}
	for at := nextPlaceholder(text); at >= 0; at = nextPlaceholder(text) {
		found[string(text[at:at+placeholderBytes])] = true
		text = text[at+placeholderBytes:]
	}
	return found
}

// nextPlaceholder returns the position of the first placeholder, or -1.
func nextPlaceholder(text []byte) int {
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(placeholderStart))
		if at < 0 {
			return -1
		}
		from += at + len(placeholderStart)
		if n := alphanumeric.run(text[from:]); n == 2*idBytes && hasPrefix(text[from+n:], "]") {
			return from - len(placeholderStart)
		}
	}
}

// HasPlaceholder reports whether there is anything in text for Restore to do.
func HasPlaceholder(text []byte) bool { return nextPlaceholder(text) >= 0 }

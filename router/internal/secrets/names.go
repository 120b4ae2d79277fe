package secrets

import (
	"slices"
	"strings"
)

// nameOrigin stands for a path, or any other text that no tool masked as a file's content.
const nameOrigin = "a file's name"

// Holds reports whether there is anything in text to mask.
func (m *Masker) Holds(text []byte) bool { return len(m.index.Load().find(text)) > 0 }

// MaskName masks a path, in a way that RestoreName undoes. It leaves what is
// public as it is, such as a password that is also the project's name.
func (m *Masker) MaskName(name string, public func(string) bool) string {
	text := []byte(name)
	spans := slices.DeleteFunc(m.index.Load().find(text), func(s span) bool { return public(name[s.start:s.end]) })
	return string(m.replace(text, 0, len(text), spans, nameOrigin))
}

// RestoreName puts back what MaskName has hidden, so that the file can still be reached.
func (m *Masker) RestoreName(path string) string {
	if !strings.Contains(path, placeholderStart) {
		return path
	}
	for placeholder := range placeholdersIn([]byte(path)) {
		if seen := m.sighting(placeholder); slices.Contains(seen.origins, nameOrigin) {
			path = strings.ReplaceAll(path, placeholder, string(seen.secret))
		}
	}
	return path
}

//go:build unix && !linux

package history

// stat does without the time of birth: macOS moves it back with the time of the
// last write, so it says no more than that does.
func (h handle) stat(name string) (status, error) { return h.statWithoutBirth(name) }

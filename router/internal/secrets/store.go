package secrets

import (
	"sync"

	"codehands/router/state"
)

const storeVersion = 1

// A store carries a masker's values over a restart, as job output and history hold them for longer than one run.
type store struct {
	mu    sync.Mutex
	file  string // empty once closed
	saved *index
}

type storedValue struct {
	Text  []byte `json:"text"` // not a string, since a value need not be UTF-8
	Lead  int    `json:"lead,omitzero"`
	Trail int    `json:"trail,omitzero"`
}

// Open returns a masker that knows the values of earlier runs, and stores new ones in the background.
func Open(dir state.Dir, key Key) (*Masker, error) {
	file := dir.Path("secrets.json")
	stored, err := state.Load[[]storedValue](file, storeVersion)
	if err != nil {
		return nil, err
	}
	values := make([]value, len(stored))
	for i, v := range stored {
		values[i] = value{string(v.Text), v.Lead, v.Trail}
	}
	m := New(key)
	m.add(values)
	m.inherited = len(m.index.Load().values)
	m.store = &store{file: file, saved: m.index.Load()}
	return m, nil
}

// save leaves a failure to the next new value, or to Close.
func (m *Masker) save() {
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	latest := m.index.Load()
	if m.store.file == "" || latest == m.store.saved {
		return
	}
	stored := make([]storedValue, len(latest.values))
	for i, v := range latest.values {
		stored[i] = storedValue{[]byte(v.text), v.lead, v.trail}
	}
	if state.Save(m.store.file, storeVersion, stored) == nil {
		m.store.saved = latest
	}
}

// Close stores what a masker from Open has learnt, for the last time.
func (m *Masker) Close() {
	m.save()
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	m.store.file = ""
}

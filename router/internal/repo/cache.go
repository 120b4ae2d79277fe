package repo

import "sync"

// Cache remembers the side questions of recent queries, each of which would
// cost a process. Matches and status are never cached. The zero value is ready to use.
type Cache struct {
	skipNotes memo[skipKey, string]
	indexes   memo[indexKey, indexed]
}

// place names a folder of a workspace.
type place struct{ workspace, dir string }

func (q Query) place() place { return place{q.Workspace.Settings().Name, q.Path.String()} }

// memo is a map that starts again when it is full.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.values[key]
	return value, ok
}

func (m *memo[K, V]) put(key K, value V) {
	const capacity = 64
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) == capacity {
		m.values = map[K]V{}
	}
	m.values[key] = value
}

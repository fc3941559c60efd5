// Package recent remembers the values that were used last.
package recent

import "sync"

// Map keeps at least its last Size entries, and at most twice as many. It is safe for concurrent use.
type Map[K comparable, V any] struct {
	Size int

	mu         sync.Mutex
	young, old map[K]V
}

// Get returns a key's value, and counts that as a use.
func (m *Map[K, V]) Get(k K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if v, ok := m.young[k]; ok {
		return v, true
	}
	v, ok := m.old[k]
	if ok {
		m.put(k, v)
	}
	return v, ok
}

// Put sets a key's value.
func (m *Map[K, V]) Put(k K, v V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(k, v)
}

func (m *Map[K, V]) put(k K, v V) {
	if m.young == nil || len(m.young) >= m.Size {
		m.young, m.old = map[K]V{}, m.young
	}
	m.young[k] = v
}

// Delete forgets keys.
func (m *Map[K, V]) Delete(keys ...K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, k := range keys {
		delete(m.young, k)
		delete(m.old, k)
	}
}

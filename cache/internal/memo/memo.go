// Package memo keeps what was made from a text, for as long as one version of a catalog lasts.
package memo

import (
	"strings"
	"sync"
)

// Going past one of these costs only speed.
const (
	maxEntries = 512       // in each generation
	maxBytes   = 128 << 10 // of their text; a plan takes up to some hundred times that
	maxText    = 32 << 10  // of one entry
)

// A Memo has two generations. When the young one is full the old one is dropped, and a hit in the
// old one is carried over, so what is in use stays. The zero Memo is empty, and safe for concurrent use.
type Memo[T any] struct {
	mu         sync.Mutex
	version    uint64
	young, old map[string]*T
	youngBytes int
}

// Get returns what was made from text at this version, or nil.
func (m *Memo[T]) Get(version uint64, text string) *T {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version != m.version {
		return nil
	}
	value := m.young[text]
	if value == nil {
		if value = m.old[text]; value != nil {
			m.add(text, value)
		}
	}
	return value
}

// Put takes the version that the catalog had before value was made.
func (m *Memo[T]) Put(version uint64, text string, value *T) {
	m.Expire(version)
	m.mu.Lock()
	defer m.mu.Unlock()
	if version == m.version && len(text) <= maxText {
		m.add(text, value)
	}
}

// Expire lets go of what was made before a version.
func (m *Memo[T]) Expire(version uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version > m.version {
		m.version, m.young, m.old, m.youngBytes = version, nil, nil, 0
	}
}

func (m *Memo[T]) add(text string, value *T) {
	if m.young == nil || len(m.young) == maxEntries || m.youngBytes+len(text) > maxBytes {
		m.young, m.old, m.youngBytes = map[string]*T{}, m.young, 0
	}
	m.young[strings.Clone(text)] = value
	m.youngBytes += len(text)
}

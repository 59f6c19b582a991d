package statement

import (
	"strings"
	"sync"
)

// Going past one of these costs only speed.
const (
	maxMemoEntries = 512       // in each generation
	maxMemoBytes   = 128 << 10 // of their text; a plan takes up to some hundred times that
	maxMemoText    = 32 << 10  // of one entry
)

// A memo keeps what was made from a text, for as long as one version of the catalog lasts.
//
// It has two generations. When the young one is full the old one is dropped, and a hit in the old
// one is carried over, so what is in use stays. The zero memo is empty. It is safe for concurrent use.
type memo[T any] struct {
	mu         sync.Mutex
	version    uint64
	young, old map[string]*T
	youngBytes int
}

// get returns what was made from text at this version, or nil.
func (m *memo[T]) get(version uint64, text string) *T {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version != m.version {
		return nil
	}
	value := m.young[text]
	if value == nil {
		value = m.old[text]
		if value != nil {
			m.add(text, value)
		}
	}
	return value
}

// put keeps a value. version is the one that the catalog had before the value was made.
func (m *memo[T]) put(version uint64, text string, value *T) {
	m.expire(version)
	m.mu.Lock()
	defer m.mu.Unlock()
	if version == m.version && len(text) <= maxMemoText {
		m.add(text, value)
	}
}

// expire forgets what was made before a version.
func (m *memo[T]) expire(version uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version > m.version {
		m.version, m.young, m.old, m.youngBytes = version, nil, nil, 0
	}
}

func (m *memo[T]) add(text string, value *T) {
	if m.young == nil || len(m.young) == maxMemoEntries || m.youngBytes+len(text) > maxMemoBytes {
		m.young, m.old, m.youngBytes = map[string]*T{}, m.young, 0
	}
	m.young[strings.Clone(text)] = value
	m.youngBytes += len(text)
}

package cache

import (
	"strings"
	"sync"

	"github.com/hwcache/hwcache/internal/cql/syntax"
	"github.com/hwcache/hwcache/internal/diag"
)

// statementCaches spare the parser and the planner the work that they have done lately.
type statementCaches struct {
	statements memo[Statement]    // by their text
	targets    memo[insertTarget] // by the head of an insert of literals
	plain      sync.Pool          // of *plainStatement
}

// A memo keeps what was made from a text, until the catalog changes.
//
// It has two generations. When the young one is full the old one is dropped, and
// a hit in the old one is carried over, so what is in use stays.
type memo[T any] struct {
	mu         sync.Mutex
	version    uint64 // of the catalog
	young, old map[string]*T
	youngBytes int
}

func (m *memo[T]) get(version uint64, text string) *T {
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

// put takes the version that the catalog had before value was made.
func (m *memo[T]) put(version uint64, text string, value *T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if version > m.version {
		m.version, m.young, m.old, m.youngBytes = version, nil, nil, 0
	}
	if version == m.version && len(text) <= maxMemoText {
		m.add(text, value)
	}
}

func (m *memo[T]) add(text string, value *T) {
	if m.young == nil || len(m.young) == maxMemoEntries || m.youngBytes+len(text) > maxMemoBytes {
		m.young, m.old, m.youngBytes = map[string]*T{}, m.young, 0
	}
	m.young[strings.Clone(text)] = value
	m.youngBytes += len(text)
}

// parse is [Cache.Prepare] without the short cut for inserts of literals.
func (c *Cache) parse(text string) (*Statement, error) {
	version := c.catalogVersion.Load()
	if s := c.recent.statements.get(version, text); s != nil {
		return s, nil
	}
	// The tree would pin whatever the text was cut from.
	source := diag.Source{Name: statementFile, Text: strings.Clone(text)}
	parsed, err := syntax.ParseOne(source, syntax.Options{Location: c.options.Location, Catalog: c})
	if err != nil {
		return nil, err
	}
	s := c.newStatement(parsed)
	c.recent.statements.put(version, text, s)
	return s, nil
}

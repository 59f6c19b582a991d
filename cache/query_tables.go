package cache

import (
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// follow returns the function that gives a continuous query its persistent tables. While
// they do not change it gives the same snapshot, and the query keeps its indexes of them.
func (c *Cache) follow(tables lockSet) func() cql.Snapshot {
	var last *queryView
	seen, versions := make([]keyed.Version, len(tables)), make([]keyed.Version, len(tables))
	return func() cql.Snapshot {
		tables.lock()
		for i, t := range tables {
			versions[i] = t.rows.Version()
		}
		tables.unlock()
		// A write between here and the freeze only costs one more freeze next time.
		if last == nil || !slices.Equal(seen, versions) || c.Now() < last.now {
			last = c.freeze(tables)
			copy(seen, versions)
		}
		return last
	}
}

// finder returns the way for a continuous query to read single rows of a persistent table that it uses.
func (c *Cache) finder(name string) cql.Finder {
	t := c.inUse(name)
	return func(key tuple.Value, into []tuple.Value) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return copy(into, t.rows.Find(keyed.Key(key))) > 0
	}
}

// followStatus adds the status to the snapshots that a continuous query gets from tables.
func (c *Cache) followStatus(tables func() cql.Snapshot) func() cql.Snapshot {
	var stored cql.Snapshot
	var last *queryView
	return func() cql.Snapshot {
		latest, now := tables(), c.Now()
		if latest != stored || now < last.status.Now || now >= last.status.Now.Add(statusInterval) {
			stored, last = latest, new(*latest.(*queryView))
			last.status = new(c.Status())
		}
		return last
	}
}

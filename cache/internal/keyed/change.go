package keyed

import (
	"slices"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// A Change is one statement's write to a table.
type Change struct {
	Remove []string     // keys, as [Table.Key] makes them; these rows go first
	Put    *tuple.Batch // rows with the table's column types, which replace those with their keys
}

// Collision returns the first key that the change would put on another row: one that
// the table has and the change does not remove, or an earlier one of the change's own.
func (t *Table) Collision(change Change) (parts []tuple.Value, found bool) {
	var removed, earlier strindex.Index
	for _, key := range change.Remove {
		removed.AddBorrowed(key)
	}
	var room [4]tuple.Value
	for row := range change.Put.Len() {
		values := room[:0]
		for column := range t.keyLen {
			values = append(values, change.Put.Value(row, column))
		}
		key := t.Key(values)
		free := t.Find(key) == nil || removed.Find(key) >= 0
		if free && change.Put.Len() > 1 {
			_, free = earlier.AddBorrowed(key)
		}
		if !free {
			return slices.Clone(values), true
		}
	}
	return nil, false
}

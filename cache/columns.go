package cache

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A table can gain columns at its end while it is in use. Whatever was made for the earlier columns keeps exactly those:
//
//   - Rows are not rewritten, in a ring or on disk. They get the defaults when they are read.
//   - A writer's rows may end early, since no added column needs a value.
//   - A reader is given rows without the columns that it does not know of.
//
// That holds for a saved program after a restart too, where a new column could otherwise change what it
// means. So additions are numbered through the whole cache, and each program is stored with the latest number
// that it knows. It is compiled again for the tables as they were then.

// A columnSet is the columns that a table has at one time. It never changes.
type columnSet struct {
	schema *tuple.Schema
	added  []uint64 // for each column, the number of the addition that brought it, or 0; may be nil if none has changed
}

func (s *columnSet) addedBy(column int) uint64 {
	if column >= len(s.added) {
		return 0
	}
	return s.added[column]
}

// lenAsOf returns how many columns there were just after an addition.
func (s *columnSet) lenAsOf(addition uint64) int {
	if later := slices.IndexFunc(s.added, func(n uint64) bool { return n > addition }); later >= 0 {
		return later
	}
	return s.schema.Len()
}

func (s *columnSet) originalLen() int { return s.lenAsOf(0) }

// extendedTo returns the set that follows s, in which the columns that s lacks come from one addition.
func (s *columnSet) extendedTo(schema *tuple.Schema, addition uint64) *columnSet {
	added := slices.Repeat([]uint64{addition}, schema.Len())
	for column := range s.schema.Len() {
		added[column] = s.addedBy(column)
	}
	return &columnSet{schema, added}
}

// onceHad reports whether a definition is the table's from before it gained columns, as in a script that runs at each start.
func (t *table) onceHad(definition tuple.Table) bool {
	earlier, n := t.Definition(), definition.Schema.Len()
	if t.producer != nil || n < t.columns.Load().originalLen() || n >= earlier.Schema.Len() {
		return false
	}
	earlier.Schema = firstColumns(earlier.Schema, n)
	return sameColumns(earlier, definition)
}

func firstColumns(schema *tuple.Schema, n int) *tuple.Schema {
	if n >= schema.Len() {
		return schema
	}
	return tuple.NewSchema(schema.Columns()[:n]...)
}

// withColumns returns rows of a table with as many columns as a reader knows of.
func withColumns(rows *tuple.Batch, known *tuple.Schema) *tuple.Batch {
	if rows.Schema().Len() == known.Len() {
		return rows
	}
	return rows.WithSchema(known)
}

// noteAdditions makes sure that the next addition has a higher number than some stored ones. Only the loader calls it.
func (c *catalog) noteAdditions(numbers ...uint64) {
	c.lastAddition.Store(max(c.lastAddition.Load(), slices.Max(numbers)))
}

// asOf returns tables, which are the catalog's, without the columns that came after an addition.
func (c *catalog) asOf(addition uint64, tables tuple.Catalog) tuple.Catalog {
	return earlierCatalog{tables, c, addition}
}

type earlierCatalog struct {
	tuple.Catalog
	present  *catalog
	addition uint64
}

func (c earlierCatalog) Table(name string) (tuple.Table, bool) {
	definition, ok := c.Catalog.Table(name)
	if t := c.present.inUse(name); ok && t != nil {
		definition.Schema = firstColumns(definition.Schema, t.columns.Load().lenAsOf(c.addition))
	}
	return definition, ok
}

// Known hides from a stored named stream the columns that were added after it was made.
func (d definer) Known(tables tuple.Catalog) tuple.Catalog {
	if d.stored == nil {
		return tables
	}
	return d.catalog.asOf(d.knows, tables)
}

// knownAdditions returns the number of the latest addition that the definer's named streams see.
func (d definer) knownAdditions() uint64 {
	if d.stored == nil {
		return d.catalog.lastAddition.Load()
	}
	return d.knows
}

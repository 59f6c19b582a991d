package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/data/paged"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// An association is a table that the program uses.
type association struct {
	Table
	name     string
	schema   *tuple.Schema
	nullable bool // some of its columns are

	// These are nil unless it is a PagedTable.
	paged  *paged.Table
	locate func(tuple.Code, string) int
}

func newAssociation(table Table, described tuple.Table, plain bool) association {
	t := association{Table: table, name: described.Name, schema: described.Schema, nullable: described.Schema.HasNullable()}
	if inPlace, ok := table.(PagedTable); ok && !plain {
		t.paged, t.locate = inPlace.Paged(), inPlace.Locate
	}
	return t
}

// has reports whether there is a row with a key.
func (t *association) has(key *slot) bool {
	p := t.paged
	if p == nil {
		return t.Find(key.text) != nil
	}
	place, known := p.Index.Recall(key.code())
	if !known {
		place = t.locate(key.code(), key.text)
	}
	p.Last = place
	return place >= 0
}

// row returns the row with a key, or nil. The key was probably the last one, as in lookup after hasEntry.
func (t *association) row(key *slot) []tuple.Value {
	p := t.paged
	if p == nil {
		return t.Find(key.text)
	}
	if place, known := p.Index.Recall(key.code()); known {
		p.Last = place
	} else if p.Last < 0 || p.Index.Key(p.Last) != key.text {
		p.Last = t.locate(key.code(), key.text)
	}
	if p.Last < 0 {
		return nil
	}
	return p.Row(p.Last)[:t.schema.Len()] // The table may have gained columns.
}

func (t *association) missing(key string) error {
	return fmt.Errorf("%s has no key %.60q", t.name, key)
}

func (m *Machine) lookupRow(in *instruction) error {
	t := in.table
	row := t.row(in.c)
	if row == nil {
		return t.missing(in.c.text)
	}
	t.copyRow(m.newSequence(&in.a.ref, len(row)), row)
	return nil
}

func (t *association) copyRow(into *sequence, row []tuple.Value) {
	copy(into.values, row)
	if t.nullable {
		into.replaceNulls(t.schema)
	}
}

func (m *Machine) putRow(in *instruction) error {
	q, ok := in.c.ref.(*sequence)
	if !ok {
		return nullError(bytecode.Sequence)
	}
	if !q.hasNulls {
		if p := in.table.paged; p != nil && p.Overwrite(p.Last, q.values) {
			return nil
		}
		return in.table.Put(q.values)
	}
	m.values = append(m.values[:0], q.values...)
	restoreNulls(m.values, in.table.schema, in.c)
	return in.table.Put(m.values)
}

func (m *Machine) iterateRows(in *instruction) error {
	it := &iterator{items: column{kind: bytecode.Identifier}}
	for key := range in.table.Rows() {
		it.items.texts = append(it.items.texts, key)
	}
	return m.startIterator(in.a, it)
}

func (m *Machine) maxRow(in *instruction) error {
	table, i := in.table, in.c.int()
	if i < 0 || i >= int64(table.schema.Len()) {
		return fmt.Errorf("there is no column %d; those of the table are numbered 0 to %d", i, table.schema.Len()-1)
	}
	column := table.schema.Column(int(i))
	if kind := bytecode.Kind(column.Type); !bytecode.Numbers.Has(kind) {
		return fmt.Errorf("column %s: %w", column.Name, mismatch(bytecode.Numbers, kind))
	}
	var best []tuple.Value
	var count int64
	for _, row := range in.table.Rows() {
		count++
		if !row[i].IsNull() && (best == nil || builtin.Compare(row[i], best[i]) > 0) {
			best = row
		}
	}
	m.spend(count * valueBytes)
	if dst := &in.a.ref; best == nil {
		m.assign(dst, nil)
	} else {
		table.copyRow(m.newSequence(dst, len(best)), best)
	}
	return nil
}

func (m *Machine) countRows(in *instruction) {
	var count int64
	for range in.table.Rows() {
		count++
	}
	m.spend(count * valueBytes)
	in.a.setInt(count)
}

package machine

import (
	"cmp"
	"fmt"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// An association is a table and the last answer that JumpHasRow got from it, which
// the lookup that nearly always follows uses again.
type association struct {
	Table
	name    string
	schema  *tuple.Schema
	key     string
	row     []tuple.Value
	version uint64 // the machine's when row was found
}

func (t *association) missing(key string) error {
	return fmt.Errorf("%s has no key %.60q", t.name, key)
}

func (m *Machine) lookupRow(in *instruction) error {
	t, key := in.table, in.c.text
	row := t.row
	if t.version != m.version || t.key != key {
		row = t.Find(key)
	}
	if row == nil {
		return t.missing(key)
	}
	copy(m.newSequence(&in.a.ref, len(row)).values, row)
	return nil
}

func (m *Machine) putRow(in *instruction) error {
	q, ok := in.c.ref.(*sequence)
	if !ok {
		return nullError(bytecode.Sequence)
	}
	m.version++
	return in.table.Put(q.values)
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
		if count++; best == nil || exceeds(row[i], best[i]) {
			best = row
		}
	}
	m.spend(count * valueBytes)
	if dst := &in.a.ref; best == nil {
		m.assign(dst, nil)
	} else {
		copy(m.newSequence(dst, len(best)).values, best)
	}
	return nil
}

// exceeds compares two numbers of one type. Any number exceeds NaN.
func exceeds(a, b tuple.Value) bool {
	if a.Type() == tuple.Int {
		return a.Int() > b.Int()
	}
	return cmp.Less(b.Real(), a.Real())
}

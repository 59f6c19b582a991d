package vm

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
	key     string
	row     []tuple.Value
	version uint64 // the machine's when row was found
}

func (t *association) missing(key string) error {
	return fmt.Errorf("%s has no key %.60q", t.name, key)
}

func (m *Machine) lookupRow(in *bytecode.Instruction) error {
	t, key := &m.tables[in.B], m.slots[in.C].text
	row := t.row
	if t.version != m.version || t.key != key {
		row = t.Find(key)
	}
	if row == nil {
		return t.missing(key)
	}
	copy(m.newSequence(&m.slots[in.A].ref, len(row)), row)
	return nil
}

func (m *Machine) putRow(in *bytecode.Instruction) error {
	q, ok := m.slots[in.C].ref.(*sequence)
	if !ok {
		return nullError(bytecode.Sequence)
	}
	m.version++
	return m.tables[in.A].Put(q.values)
}

func (m *Machine) iterateRows(in *bytecode.Instruction) error {
	it := &iterator{items: column{kind: bytecode.Identifier}}
	for key := range m.tables[in.B].Rows() {
		it.items.texts = append(it.items.texts, key)
	}
	return m.startIterator(&m.slots[in.A], it)
}

func (m *Machine) maxRow(in *bytecode.Instruction) error {
	table, i := m.program.Tables[in.B], m.slots[in.C].int()
	if i < 0 || i >= int64(table.Schema.Len()) {
		return rangeError(i, bytecode.Table, table.Schema.Len())
	}
	column := table.Schema.Column(int(i))
	if kind := bytecode.Kind(column.Type); !bytecode.Numbers.Has(kind) {
		return fmt.Errorf("column %s: %w", column.Name, mismatch(bytecode.Numbers, kind))
	}
	var best []tuple.Value
	var count int64
	for _, row := range m.tables[in.B].Rows() {
		if count++; best == nil || exceeds(row[i], best[i]) {
			best = row
		}
	}
	m.spend(count * valueBytes)
	if dst := &m.slots[in.A].ref; best == nil {
		m.assign(dst, nil)
	} else {
		copy(m.newSequence(dst, len(best)), best)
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

package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// Rows and records are sequences whose layout the compiler knows. Reading or setting a field
// still checks its type, because a function that takes any map can put any sequence in one.

var errNullRecord = errors.New("the row or record is NULL")

func (m *Machine) newRecord(in *instruction) {
	blank := m.blanks[in.number]
	m.spend(int64(len(blank)) * valueBytes)
	q := m.newSequence(&in.a.ref, len(blank))
	copy(q.values, blank)
	q.owned = len(blank)
	for i := 0; i < len(in.list); i += 2 {
		q.set(int(in.list[i].bits), in.list[i+1].value())
	}
	if m.blankNulls[in.number] {
		q.replaceNulls(m.program.Layouts[in.number].Schema)
	}
}

// blankRecord returns each field's default, or else NULL if it may be, or else its type's starting value.
func blankRecord(schema *tuple.Schema) []tuple.Value {
	values := make([]tuple.Value, schema.Len())
	for i, column := range schema.Columns() {
		values[i] = column.Default
		if column.Required() {
			values[i] = startingValue(column.Type)
		}
	}
	return values
}

func columnTypes(schema *tuple.Schema) (types []tuple.Type) {
	for _, column := range schema.Columns() {
		types = append(types, column.Type)
	}
	return types
}

func startingValue(t tuple.Type) tuple.Value {
	zero := slot{kind: bytecode.Kind(t)}
	return zero.value()
}

// set replaces an element with a value whose text may be borrowed.
func (q *sequence) set(i int, v tuple.Value) {
	q.values[i] = v
	if v.Type() == tuple.String {
		q.owned = min(q.owned, i)
	}
}

func (m *Machine) expectRecord(in *instruction) error {
	if q, ok := in.b.ref.(*sequence); ok {
		layout := m.program.Layouts[in.number]
		m.spend(int64(len(q.values)) * valueBytes)
		if len(q.values) != layout.Schema.Len() || layout.Schema.Check(q.values) != nil {
			return fmt.Errorf("%s has the fields (%s), and this is a sequence of (%s)",
				layout.Name, typeList(columnTypes(layout.Schema)), typeList(typesOf(q.values)))
		}
	}
	m.assign(&in.a.ref, in.b.ref)
	return nil
}

func (m *Machine) recordOfEvent(in *instruction) {
	rows, ok := in.b.ref.(*tuple.Batch)
	if !ok {
		m.assign(&in.a.ref, nil)
		return
	}
	size := rows.Schema().Len()
	m.spend(int64(size) * valueBytes)
	q := m.newSequence(&in.a.ref, size)
	q.values = rows.Values(int(in.b.bits), q.values[:0])
	q.replaceNulls(rows.Schema())
}

// field returns the sequence in a slot, if that has a field of the given number and kind. A NULL field is of any kind.
func field(record *slot, number int, kind bytecode.Kind) (*sequence, error) {
	q, ok := record.ref.(*sequence)
	if !ok {
		return nil, errNullRecord
	}
	if number >= len(q.values) {
		return nil, rangeError(int64(number), bytecode.Sequence, len(q.values))
	}
	if found := bytecode.Kind(q.values[number].Type()); found != kind && found != bytecode.Null {
		return nil, mismatch(kind.Set(), found)
	}
	return q, nil
}

// getUnusualField is GetField for a field that is NULL, which reads as its starting value, or that faults.
func getUnusualField(in *instruction) error {
	if _, err := field(in.b, in.number, in.want.Kind()); err != nil {
		return err
	}
	in.a.bits, in.a.text = 0, ""
	return nil
}

func (m *Machine) setField(in *instruction) error {
	q, err := field(in.a, in.number, in.c.kind)
	if err != nil {
		return err
	}
	q.unmarkNull(in.number)
	value := in.c.value()
	switch {
	case value == q.values[in.number]:
	case value.Type() == tuple.String && q.inContainer:
		// Release does not look inside containers, so a record that one holds must own its text.
		if err := m.reserve(int64(len(value.Text()))); err != nil {
			return err
		}
		q.values[in.number] = tuple.StringValue(strings.Clone(value.Text()))
		m.noteFreedMemory()
	default:
		q.set(in.number, value)
	}
	return nil
}

// equalSequences compares two sequences element by element. NULL equals only NULL.
func (m *Machine) equalSequences(a, b *slot) bool {
	p, pExists := a.ref.(*sequence)
	q, qExists := b.ref.(*sequence)
	if !pExists || !qExists {
		return pExists == qExists
	}
	m.spend(int64(len(p.values))*valueBytes + textBytes(p.values))
	return slices.EqualFunc(p.values, q.values, builtin.Equal)
}

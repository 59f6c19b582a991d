package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

func (m *Machine) nullableField(in *instruction) error {
	dst, event := in.a, in.b
	rows, ok := event.ref.(*tuple.Batch)
	if !ok {
		return nullError(bytecode.Event)
	}
	if v := rows.Value(int(event.bits), in.number); in.op == bytecode.FieldOrNull && v.IsNull() {
		dst.text, dst.bits = "", 0
	} else {
		dst.set(v)
	}
	return nil
}

func (m *Machine) currentEvent(dst *slot) {
	dst.ref = nil
	if m.input != nil {
		*dst = *m.input
	}
}

func (m *Machine) currentTopic(dst *slot) {
	dst.text, dst.bits = "", 0
	if m.input != nil {
		dst.setText(m.program.Subscriptions[m.topic].Name)
	}
}

func (m *Machine) expectTopic(in *instruction) error {
	event, topic := in.b, in.c.text
	if event.ref != nil && event.text != topic {
		return fmt.Errorf("expected an event of %s, found one of %s", topic, event.text)
	}
	*in.a = *event
	return nil
}

// appendColumns appends the cells of a row. One that is NULL reads as its type's starting value.
func (m *Machine) appendColumns(values []tuple.Value, rows *tuple.Batch, row int) []tuple.Value {
	first := len(values)
	values = rows.Values(row, values)
	for column, v := range values[first:] {
		if v.IsNull() {
			values[first+column], m.sawNull = startingValue(rows.Schema().Column(column).Type), true
		}
	}
	return values
}

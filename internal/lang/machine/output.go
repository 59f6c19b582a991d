package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

func (m *Machine) send(in *instruction) error {
	list := in.list
	first := list[0]
	if first.kind == bytecode.Window && len(list) == 1 {
		return m.sendWindow(first)
	}
	values, err := m.flatten(list, true)
	switch {
	case err != nil:
		return err
	case first.kind == bytecode.Tstamp || first.kind == bytecode.Event:
		return m.host.Send(values[0].Tstamp(), values[1:])
	default:
		return m.host.Send(m.host.Now(), values)
	}
}

func (m *Machine) sendWindow(source *slot) error {
	w, ok := source.ref.(*window)
	if !ok {
		return nullError(bytecode.Window)
	}
	m.spend(int64(w.len()) * valueBytes)
	for position := w.oldest; position < w.end; position++ {
		m.values = w.values.appendValues(m.values[:0], w.at(position))
		if err := m.host.SendElement(m.values, position == w.end-1); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) publish(in *instruction) error {
	values, err := m.flatten(in.list, false)
	if err != nil {
		return err
	}
	if m.sawNull {
		if host, ok := m.host.(NullableHost); ok {
			schema, err := host.Columns(in.a.text)
			if err != nil {
				return err
			}
			restoreNulls(values, schema, in.list...)
		}
	}
	return m.host.Publish(in.a.text, values)
}

func (m *Machine) publishEvent(in *instruction) error {
	event := in.b
	rows, ok := event.ref.(*tuple.Batch)
	if !ok {
		return nullError(bytecode.Event)
	}
	return m.host.PublishRow(in.a.text, rows, int(event.bits))
}

// flatten returns the values in some slots, with sequences and events spread out.
// They are valid until the next call out of the machine.
func (m *Machine) flatten(list []*slot, eventTimes bool) ([]tuple.Value, error) {
	values, text := m.values[:0], int64(0)
	m.sawNull = false
	for _, s := range list {
		if s.kind <= bytecode.Identifier {
			v := s.value()
			values, text = append(values, v), text+int64(len(v.Text()))
			continue
		}
		first := len(values)
		switch ref := s.ref.(type) {
		case *sequence:
			m.spend(int64(len(ref.values)) * valueBytes)
			values, m.sawNull = append(values, ref.values...), m.sawNull || ref.hasNulls
		case *tuple.Batch:
			if eventTimes {
				values = append(values, tuple.TstampValue(ref.Time(int(s.bits))))
			}
			values = m.appendColumns(values, ref, int(s.bits))
		default:
			return nil, nullError(s.kind)
		}
		text += textBytes(values[first:])
		if len(values) > maxRowBytes/valueBytes {
			break
		}
	}
	// A row may name one large value many times, and the host copies each.
	if bytes := int64(len(values))*valueBytes + text; bytes > maxRowBytes {
		return nil, tooLong("row", bytes)
	}
	m.values = values
	return values, nil
}

func tooLong(what string, bytes int64) error {
	return fmt.Errorf("this %s needs at least %d bytes, and the limit is %d", what, bytes, maxRowBytes)
}

// appendValues appends element i, spread out if it is a container.
func (c *column) appendValues(values []tuple.Value, i int) []tuple.Value {
	switch {
	case bytecode.Scalars.Has(c.kind):
		return append(values, c.value(i))
	case c.kind == bytecode.Sequence:
		return append(values, c.refs[i].(*sequence).values...)
	default:
		return c.refs[i].(*window).appendValues(values)
	}
}

func (w *window) appendValues(values []tuple.Value) []tuple.Value {
	for position := w.oldest; position < w.end; position++ {
		values = w.values.appendValues(values, w.at(position))
	}
	return values
}

// print writes values with spaces between: a basic value as String does, and anything else as a list of those.
func (m *Machine) print(list []*slot) error {
	var text []byte
	for i, s := range list {
		if i > 0 {
			text = append(text, ' ')
		}
		if s.kind <= bytecode.Identifier {
			text = builtin.AppendText(text, s.value())
		} else {
			text = append(text, m.describe(s)...)
		}
		if len(text) > maxRowBytes {
			return tooLong("text", int64(len(text)))
		}
	}
	m.spend(int64(len(text)))
	m.host.Print(string(text))
	return nil
}

// describe stops soon after maxRowBytes, since a container may hold one large value many times.
func (m *Machine) describe(s *slot) []byte {
	switch ref := s.ref.(type) {
	case *sequence:
		return appendList(nil, ref.values)
	case *window:
		return appendList(nil, ref.appendValues(nil))
	case *tuple.Batch:
		return appendList(nil, m.appendColumns([]tuple.Value{tuple.TstampValue(ref.Time(int(s.bits)))}, ref, int(s.bits)))
	case *dict:
		text := []byte("{")
		for i, number := range ref.entries() {
			if len(text) > maxRowBytes {
				break
			} else if i > 0 {
				text = append(text, ", "...)
			}
			text = append(append(text, ref.index.Key(number)...), ": "...)
			if values := ref.values.appendValues(nil, number); ref.values.kind >= bytecode.Sequence {
				text = appendList(text, values)
			} else {
				text = builtin.AppendText(text, values[0])
			}
		}
		return append(text, '}')
	case nil:
		return []byte("NULL")
	default:
		return []byte(s.kind.String())
	}
}

func appendList(text []byte, values []tuple.Value) []byte {
	text = append(text, '[')
	for i, v := range values {
		if len(text) > maxRowBytes {
			break
		} else if i > 0 {
			text = append(text, ", "...)
		}
		text = builtin.AppendText(text, v)
	}
	return append(text, ']')
}

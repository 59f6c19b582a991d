package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/valuetext"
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
	m.version++
	return m.host.Publish(in.a.text, values)
}

func (m *Machine) publishEvent(in *instruction) error {
	event := in.b
	rows, ok := event.ref.(*tuple.Batch)
	if !ok {
		return nullError(bytecode.Event)
	}
	m.version++
	return m.host.PublishRow(in.a.text, rows, int(event.bits))
}

// flatten returns the values in some slots, with sequences and events spread out.
// They are valid until the next call out of the machine.
func (m *Machine) flatten(list []*slot, eventTimes bool) ([]tuple.Value, error) {
	values, text := m.values[:0], int64(0)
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
			values = append(values, ref.values...)
		case *tuple.Batch:
			if eventTimes {
				values = append(values, tuple.TstampValue(ref.Time(int(s.bits))))
			}
			values = appendColumns(values, ref, int(s.bits))
		default:
			return nil, nullError(s.kind)
		}
		if text += textBytes(values[first:]); len(values) > maxRowBytes/valueBytes {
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
	case c.kind.IsWord():
		return append(values, tuple.BitsValue(tuple.Type(c.kind), c.words[i]))
	case c.kind.IsText():
		return append(values, tuple.StringValue(c.texts[i]))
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

// print writes a basic value as String does, and anything else as a list of those.
func (m *Machine) print(s *slot) error {
	var text []byte
	if s.kind <= bytecode.Identifier {
		text = valuetext.Append(nil, s.value())
	} else {
		text = describe(s)
	}
	if m.spend(int64(len(text))); len(text) > maxRowBytes {
		return tooLong("text", int64(len(text)))
	}
	m.host.Print(string(text))
	return nil
}

// describe stops soon after maxRowBytes, since a container may hold one large value many times.
func describe(s *slot) []byte {
	switch ref := s.ref.(type) {
	case *sequence:
		return appendList(nil, ref.values)
	case *window:
		return appendList(nil, ref.appendValues(nil))
	case *tuple.Batch:
		return appendList(nil, appendColumns([]tuple.Value{tuple.TstampValue(ref.Time(int(s.bits)))}, ref, int(s.bits)))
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
				text = valuetext.Append(text, values[0])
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
		text = valuetext.Append(text, v)
	}
	return append(text, ']')
}

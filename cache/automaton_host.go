package cache

import (
	"iter"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// host is an automaton as its machine sees it: a vm.Host.
type host struct{ *automaton }

func (h host) Now() tuple.Time {
	if h.replay {
		return h.eventTime()
	}
	return h.cache.Now()
}

func (h host) Table(i int) vm.Table { return h.associations[i] }

func (h host) Send(t tuple.Time, values []tuple.Value) error {
	return h.send(Send{Time: t, Values: values})
}

func (h host) SendElement(values []tuple.Value, last bool) error {
	return h.send(Send{Time: h.Now(), Values: values, Element: true, More: !last})
}

func (h host) Publish(name string, values []tuple.Value) error {
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	if !t.Persistent {
		return h.stage(t, values)
	}
	if len(values) > 0 && values[0].Type() == t.Schema.Column(0).Type && t.rows.Find(keyed.Key(values[0])) != nil {
		return t.duplicate(values[0])
	}
	return h.put(t, values)
}

func (h host) PublishRow(name string, rows *tuple.Batch, row int) error {
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	inHand := h.current != nil && rows == &h.current.rows && row == h.machine.Row()
	if echo := &h.out.echo; inHand && t == echo.target && rows == echo.rows && row == echo.to {
		echo.to++
		return nil
	}
	if rows.Schema() != h.copiedSchema || t != h.copiedTo {
		if t.Persistent || !sameTypes(rows.Schema(), t.Schema) {
			return h.Publish(name, h.eventValues(rows, row))
		}
		h.copiedSchema, h.copiedTo = rows.Schema(), t
	}
	origin, err := h.admit(t)
	if err != nil {
		return err
	}
	if inHand && origin == nil {
		h.out.echo = run{t, rows, row, row + 1}
		return nil
	}
	size := t.staged.Size()
	if err := t.staged.AppendRows(rows, row, row+1); err != nil {
		return err
	}
	if h.replay {
		t.staged.SetTime(t.staged.Len()-1, h.eventTime())
	}
	h.out.added(t, origin, t.staged.Size()-size)
	return nil
}

// eventValues returns an event's columns as GAPL reads them, NULL being the type's starting value.
func (a *automaton) eventValues(rows *tuple.Batch, row int) []tuple.Value {
	a.values = rows.Values(row, a.values[:0])
	for i, v := range a.values {
		if v.IsNull() {
			a.values[i] = tuple.BitsValue(rows.Schema().Column(i).Type, 0)
		}
	}
	return a.values
}

// Print keeps text until the tables are unlocked, unless one event prints a great deal.
func (h host) Print(text string) {
	h.printed = append(append(h.printed, text...), '\n')
	if len(h.printed) > maxPrintedBytes {
		h.flushPrinted()
	} else if len(h.printed) > pauseBytes {
		h.paused = true
		h.machine.Pause()
	}
}

func (a *automaton) flushPrinted() {
	if len(a.printed) == 0 {
		return
	}
	a.cache.printing.Lock()
	defer a.cache.printing.Unlock()
	_, _ = a.cache.options.Print.Write(a.printed) // a closed terminal should not fault an automaton
	a.printed = nil
}

func (a *automaton) send(send Send) error {
	if err := a.checkOutput(); err != nil {
		return err
	}
	a.sender.add(send, a.eventOrder())
	return nil
}

// An association is a persistent table as a machine sees it: a vm.Table.
type association struct {
	rows      *keyed.Table
	target    *target
	automaton *automaton
}

func (s *association) Find(key string) []tuple.Value { return s.rows.Find(key) }
func (s *association) Put(row []tuple.Value) error   { return s.automaton.put(s.target, row) }
func (s *association) Remove(key string)             { s.rows.Remove(key) }

func (s *association) Rows() iter.Seq2[string, []tuple.Value] {
	return func(yield func(string, []tuple.Value) bool) {
		for _, row := range s.rows.Rows() {
			if !yield(row.Key(), row.Values) {
				return
			}
		}
	}
}

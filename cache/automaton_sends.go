package cache

import (
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/tuple"
)

// A Send is one row that an automaton has sent.
type Send struct {
	Automaton string
	Time      tuple.Time    // the leading time, or the present for an element of a window
	Values    []tuple.Value // the rest

	Element bool // it is an element of a window that was sent whole, and has no leading time
	More    bool // more elements of that window follow
}

// A sender collects an automaton's sends while it holds its tables, and delivers them afterwards.
type sender struct {
	worker  *worker
	deliver func([]Send) error

	pending []Send
	orders  []uint64 // of the event behind each
	values  []tuple.Value
	bytes   int64
	held    bool // a replay will deliver them, merged with other automata's
}

func (s *sender) add(send Send, order uint64) {
	first := len(s.values)
	s.values = append(s.values, send.Values...)
	send.Automaton, send.Values = s.worker.name, s.values[first:len(s.values):len(s.values)]
	s.pending, s.orders = append(s.pending, send), append(s.orders, order)
	s.bytes += int64(unsafe.Sizeof(send)) + valueBytes(send.Values)
}

func valueBytes(values []tuple.Value) int64 {
	bytes := int64(len(values)) * int64(unsafe.Sizeof(tuple.Value{}))
	for i := range values {
		bytes += int64(len(values[i].Text()))
	}
	return bytes
}

func (s *sender) flush() error {
	if s.held {
		return s.worker.cache.checkUnawaited(s.bytes)
	}
	if len(s.pending) == 0 {
		return nil
	}
	defer s.reset()
	return s.deliver(s.pending)
}

func (s *sender) reset() {
	if s.bytes > 4*pauseBytes {
		s.pending, s.orders, s.values = nil, nil, nil
	}
	clear(s.pending)
	clear(s.values)
	s.pending, s.orders, s.values, s.bytes = s.pending[:0], s.orders[:0], s.values[:0], 0
}

// sendSchema is that of the ring where sends are kept: each has values of its own types.
var sendSchema = tuple.NewSchema(
	tuple.Column{Name: "time", Type: tuple.Tstamp},
	tuple.Column{Name: "element", Type: tuple.Bool},
	tuple.Column{Name: "more", Type: tuple.Bool},
	tuple.Column{Name: "values", Type: tuple.String},
)

// keepSends returns a delivery function that writes sends to the ring t.
func (c *Cache) keepSends(t *table) func([]Send) error {
	rows := tuple.NewBatch(sendSchema)
	var encoded []byte
	return func(sends []Send) error {
		rows.Reset()
		for _, send := range sends {
			encoded = cells.Append(encoded[:0], send.Values...)
			err := rows.Append(0, tuple.TstampValue(send.Time), tuple.BoolValue(send.Element), tuple.BoolValue(send.More),
				tuple.StringValue(unsafe.String(unsafe.SliceData(encoded), len(encoded))))
			if err != nil {
				return err
			}
		}
		c.mu.Lock()
		defer c.unlockAndPack(t)
		c.commit(t, rows, 0, rows.Len(), &write{stamps: c.clockStamps(rows.Len())})
		return nil
	}
}

func decodeSends(automaton string, rows *tuple.Batch) (sends []Send, err error) {
	sends = make([]Send, rows.Len())
	for row := range sends {
		sends[row] = Send{Automaton: automaton, Time: rows.Tstamp(row, 0), Element: rows.Bool(row, 1), More: rows.Bool(row, 2)}
		if sends[row].Values, err = cells.Decode(nil, rows.Text(row, 3)); err != nil {
			return nil, err
		}
	}
	return sends, nil
}

package cache

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/schedule"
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

// A sendQueue collects an automaton's sends while its tables are locked, and delivers
// them afterwards. It implements [schedule.SendQueue].
type sendQueue struct {
	automaton  string
	dispatcher *schedule.Dispatcher
	deliver    func([]Send) error

	*sendList // nil while there are none
	bytes     int64
	held      bool // The scheduler will deliver them, merged with those of other automata.
}

type sendList struct {
	pending []Send
	orders  []uint64      // for each send, the order of the event behind it
	values  []tuple.Value // the memory of their values
}

// sendLists are shared among automata, so that an idle one holds none, and a busy one gets one that is in the processor's cache.
var sendLists = sync.Pool{New: func() any { return new(sendList) }}

// add queues a send with a copy of some values, and returns it. It fills the send in
// place, because building one and then copying it costs as much as the rest of a send.
func (s *sendQueue) add(at tuple.Time, values []tuple.Value, order uint64) *Send {
	if s.sendList == nil {
		s.sendList = sendLists.Get().(*sendList)
	}
	l := s.sendList
	first := len(l.values)
	l.values, l.orders, l.pending = append(l.values, values...), append(l.orders, order), append(l.pending, Send{})
	send := &l.pending[len(l.pending)-1]
	send.Automaton, send.Time, send.Values = s.automaton, at, slices.Clip(l.values[first:])
	s.bytes += int64(unsafe.Sizeof(*send)) + valueBytes(values)
	return send
}

func valueBytes(values []tuple.Value) int64 {
	bytes := int64(len(values)) * int64(unsafe.Sizeof(tuple.Value{}))
	for i := range values {
		bytes += int64(len(values[i].Text()))
	}
	return bytes
}

// flush delivers the sends of a run, unless they are held.
func (s *sendQueue) flush() error {
	if s.held {
		return s.dispatcher.CheckUnawaited(s.bytes)
	}
	if s.sendList == nil {
		return nil
	}
	defer s.reset()
	return s.deliver(s.pending)
}

func (s *sendQueue) Hold()                      { s.held = true }
func (s *sendQueue) Deliver(from, to int) error { return s.deliver(s.pending[from:to]) }

func (s *sendQueue) Orders() []uint64 {
	if s.sendList == nil {
		return nil
	}
	return s.orders
}

func (s *sendQueue) Release() {
	s.held = false
	s.reset()
}

func (s *sendQueue) reset() {
	if l := s.sendList; l != nil && s.bytes <= 4*maxRunOutputBytes { // One large run must not keep its memory for good.
		clear(l.pending)
		clear(l.values)
		l.pending, l.orders, l.values = l.pending[:0], l.orders[:0], l.values[:0]
		sendLists.Put(l)
	}
	s.sendList, s.bytes = nil, 0
}

// sendSchema is the schema of a ring that keeps sends. Their values are encoded, since each send has types of its own.
var sendSchema = tuple.NewSchema(
	tuple.Column{Name: "time", Type: tuple.Tstamp},
	tuple.Column{Name: "element", Type: tuple.Bool},
	tuple.Column{Name: "more", Type: tuple.Bool},
	tuple.Column{Name: "values", Type: tuple.String},
)

// keepSendsIn returns a function that delivers sends to the ring of t.
func keepSendsIn(t *table) func([]Send) error {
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
		t.mu.Lock()
		defer t.unlockAndPack()
		t.commitNow(rows)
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

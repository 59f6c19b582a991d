package machine

import (
	"math/big"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// How many unused sequences wait for reuse, and the capacity of the largest.
const (
	maxSpare         = 64
	maxSpareCapacity = 32
)

// A sequence is a list of basic values.
//
// Programs make one for nearly every event, so sequences count their references and
// are reused. The count may be too high, as when a map that holds one is dropped:
// then the garbage collector takes it instead. It is never too low.
type sequence struct {
	values      []tuple.Value
	refs        int64
	owned       int  // how many values at the start have no text that is borrowed from a batch
	inContainer bool // a container has held it, so it must own its text: Release does not look there
	hasNulls    bool // nulls is in use
	lastAudit   mark
	nulls       *big.Int // a bit for each value that stands for NULL; see nulls.go
}

// assign overwrites a reference, and keeps the counts right if the old or the new one is a sequence.
func (m *Machine) assign(place *any, ref any) {
	if q, ok := ref.(*sequence); ok {
		q.refs++
	}
	if q, ok := (*place).(*sequence); ok {
		q.refs--
		if q.refs == 0 && len(m.spare) < maxSpare && cap(q.values) <= maxSpareCapacity {
			m.spare = append(m.spare, q)
		}
	}
	*place = ref
}

// newSequence puts a sequence in place and returns it. The caller must set all its values.
func (m *Machine) newSequence(place *any, size int) *sequence {
	q, ok := (*place).(*sequence)
	if !ok || q.refs > 1 || cap(q.values) > maxSpareCapacity {
		if ok {
			q.refs-- // It is in use elsewhere, or too large to reuse.
		}
		q = m.unusedSequence()
		q.refs++
		*place = q
	}
	if size < len(q.values) {
		clear(q.values[size:])
	} else if size > cap(q.values) {
		m.charged += int64(size) * valueBytes
		q.values = make([]tuple.Value, size)
	}
	q.values, q.owned, q.inContainer, q.hasNulls = q.values[:size], 0, false, false
	return q
}

func (m *Machine) unusedSequence() *sequence {
	if last := len(m.spare) - 1; last >= 0 {
		q := m.spare[last]
		m.spare[last], m.spare = nil, m.spare[:last]
		return q
	}
	m.charged += sequenceBytes
	if m.program.Plain {
		return &sequence{refs: 1} // The extra reference stops it from ever being reused.
	}
	return &sequence{}
}

func (m *Machine) buildSequence(in *instruction) {
	q := m.newSequence(&in.a.ref, len(in.list))
	values, owned := q.values[:len(in.list)], len(in.list)
	for i, s := range in.list {
		values[i] = s.value()
		if s.kind == bytecode.String {
			owned = 0
		}
	}
	q.owned = owned
}

// ownForContainer copies the text that a sequence borrows, so that a container can hold it.
func (m *Machine) ownForContainer(q *sequence) error {
	err := m.reserve(textBytes(q.values[q.owned:]))
	if err == nil {
		q.own(strings.Clone)
		q.inContainer = true
	}
	return err
}

func (q *sequence) own(clone func(string) string) {
	for ; q.owned < len(q.values); q.owned++ {
		if v := &q.values[q.owned]; v.Type() == tuple.String {
			*v = tuple.StringValue(clone(v.Text()))
		}
	}
}

func (m *Machine) appendTo(in *instruction) error {
	switch target := in.a.ref.(type) {
	case *sequence:
		return m.appendToSequence(target, in.list)
	case *window:
		return m.appendToWindow(target, in.list)
	default:
		return nullError(in.a.kind)
	}
}

func (m *Machine) appendToSequence(q *sequence, list []*slot) error {
	if size := len(q.values); len(list) == 1 && list[0].kind.IsWord() && size < cap(q.values) && size == q.owned && !m.program.Plain {
		q.values, q.owned = append(q.values, list[0].value()), size+1
		return nil
	}
	capacity, bytes := cap(q.values), int64(0)
	if size := len(q.values) + len(list); size > capacity {
		capacity = size + size/2 + 2
		bytes = int64(capacity-cap(q.values)) * valueBytes
	}
	for _, s := range list {
		switch {
		case s.kind == bytecode.String:
			bytes += int64(len(s.text))
		case !s.kind.IsWord():
			return mismatch(bytecode.Basic, s.kind)
		}
	}
	if err := m.reserve(bytes); err != nil {
		return err
	}
	if capacity > cap(q.values) {
		q.values = append(make([]tuple.Value, 0, capacity), q.values...)
	}
	for _, s := range list {
		q.values = append(q.values, s.value())
	}
	if q.inContainer {
		q.own(strings.Clone)
	}
	return nil
}

func textBytes(values []tuple.Value) (bytes int64) {
	for i := range values {
		bytes += int64(len(values[i].Text()))
	}
	return bytes
}

package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/pattern"
	"github.com/hwcache/hwcache/tuple"
)

// What things take on a 64-bit machine. They are charged the same everywhere, so that a program faults the same.
const (
	wordBytes     = 8
	valueBytes    = 32
	entryBytes    = 56 // a key's header, its share of the hash table, and the room that growth leaves
	sequenceBytes = 64
	iteratorBytes = 112
	foldBytes     = 80
	dictBytes     = 192
	windowBytes   = 224
)

const (
	// minAuditGap is the least that is charged between two audits of a small program.
	minAuditGap = 64 << 10
	// visitsPerRefusal spreads the cost of an audit that failed over the refusals after it.
	visitsPerRefusal = 256
)

// memory enforces the cap on live values. It works as a garbage collector does:
// allocations are only added up, and when the sum has doubled, or reaches the cap, an
// audit walks what is still reachable and starts the sum again from that. So garbage
// never trips the cap, and live values pass it by at most a sixteenth.
type memory struct {
	maxBytes int64
	charged  int64
	auditAt  int64
	audits   mark
	refusals int // to make without another audit, unless something may have been freed

	holders []holder
}

// A holder is a slot that can keep memory alive.
type holder struct {
	slot  bytecode.Operand
	role  bytecode.Role
	text  string       // the copy that Release last made for it
	event *tuple.Batch // likewise
}

// A mark is the number of the last audit that counted an object.
type mark uint32

func newMemory(program *bytecode.Program, maxBytes int64) memory {
	mem := memory{maxBytes: maxBytes, auditAt: min(minAuditGap, maxBytes)}
	for i, slot := range program.Slots {
		if slot.Role != bytecode.Constant && !slot.Kind.IsWord() {
			mem.holders = append(mem.holders, holder{slot: bytecode.Operand(i), role: slot.Role})
		}
	}
	return mem
}

// Bytes returns the memory charged to the program: what was live when that was last
// measured, and what it has allocated since.
func (m *Machine) Bytes() int64 { return m.charged }

func (mem *memory) mayHaveFreed() { mem.refusals = 0 }

func (mem *memory) overCap(bytes int64) error {
	return fmt.Errorf("this needs %d bytes of memory, and the limit is %d", bytes, mem.maxBytes)
}

// reserve charges for memory that is about to be allocated, or refuses it. Anything that
// makes a value grow calls it first. What cannot pile up without that only adds to charged.
func (m *Machine) reserve(bytes int64) error {
	if m.charged += bytes; m.charged <= m.auditAt && bytes < bulkBytes {
		return nil
	}
	return m.reserveSlowly(bytes)
}

func (m *Machine) reserveSlowly(bytes int64) error {
	if m.spend(bytes); m.charged <= m.auditAt {
		return nil
	}
	visits := 0
	if m.refusals > 0 {
		m.refusals--
	} else {
		m.charged, visits = m.audit()
		m.charged += bytes
	}
	needed := m.charged
	if needed > m.maxBytes && (bytes > 0 || needed > m.maxBytes+m.maxBytes/16) {
		m.charged, m.auditAt = needed-bytes, needed-bytes
		m.refusals += visits / visitsPerRefusal
		return m.overCap(needed)
	}
	m.refusals = 0
	m.auditAt = min(needed+max(needed, minAuditGap), max(m.maxBytes, needed+m.maxBytes/16))
	return nil
}

// audit measures what the variables and the stack hold, and empties the temporaries that are not on it.
func (m *Machine) audit() (bytes int64, visits int) {
	m.audits++
	a := auditor{mark: m.audits}
	stacked := map[bytecode.Operand]bool{}
	for entry := m.program.Sites[m.pc].Stack; entry != nil; entry = entry.Below {
		stacked[entry.Slot] = true
	}
	for _, h := range m.holders {
		if s := &m.slots[h.slot]; h.role != bytecode.Temporary || stacked[h.slot] {
			a.slot(s)
		} else {
			s.text, s.ref = "", nil
		}
	}
	return a.bytes, a.visits
}

type auditor struct {
	mark   mark
	bytes  int64
	visits int
}

func (a *auditor) slot(s *slot) {
	switch {
	case s.kind.IsText():
		a.bytes += int64(len(s.text))
	case s.kind >= bytecode.Sequence, s.kind == bytecode.Null: // a cache has no kind
		a.object(s.ref)
	}
}

func (a *auditor) object(ref any) {
	switch o := ref.(type) {
	case *sequence:
		if o != nil && a.first(&o.seen) {
			a.bytes += sequenceBytes + int64(cap(o.values))*valueBytes + textBytes(o.values)
			a.visits += len(o.values)
		}
	case *dict:
		if a.first(&o.seen) {
			a.bytes += dictBytes + int64(o.values.len())*entryBytes + o.keyBytes
			a.column(&o.values)
		}
	case *window:
		if a.first(&o.seen) {
			a.window(o)
		}
	case *pattern.Regexp:
		a.bytes += o.Bytes()
	case *iterator:
		a.bytes += iteratorBytes - o.items.textBytes // its text belongs to what it was made from
		a.column(&o.items)
		a.object(o.sequence)
	}
}

func (a *auditor) window(w *window) {
	a.bytes += windowBytes + int64(len(w.times))*wordBytes
	a.column(&w.values)
	for _, f := range w.folds {
		if f != nil {
			a.bytes += foldBytes + int64(cap(f.older))*wordBytes
		}
	}
}

func (a *auditor) column(c *column) {
	a.bytes += int64(c.len())*c.width() + c.textBytes
	for _, ref := range c.refs {
		a.object(ref)
	}
}

func (a *auditor) first(seen *mark) bool {
	first := *seen != a.mark
	*seen = a.mark
	a.visits++
	return first
}

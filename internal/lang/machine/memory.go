package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// What things take on a 64-bit machine. They are charged the same everywhere, so that a program faults the same.
const (
	wordBytes     = 8
	valueBytes    = builtin.ValueBytes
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
	charged  int64               // what the last audit found, and all that has been allocated since
	auditAt  int64               // the charge that brings on the next audit
	checkAt  int64               // the charge at which to audit, or to ask the account for more
	account  *accountant.Account // its share of the memory that it competes for
	audits   mark                // how many there have been
	// refusalsWithoutAudit is how many more requests to refuse on the last audit's figure, so that a
	// program that faults at each event does not pay for an audit each time. Freeing memory resets it.
	refusalsWithoutAudit int

	memoBytes int64 // the part of charged that is the memos of maps

	holders []holder
}

// A holder is a slot that can keep memory alive.
type holder struct {
	slot  bytecode.Operand
	role  bytecode.Role
	text  string       // the copy that Release last made for it
	event *tuple.Batch // likewise, for an event
}

// A mark is the number of the last audit that counted an object.
type mark uint32

// An AccountedHost is a host whose programs share a budget of memory.
type AccountedHost interface {
	Account() *accountant.Account
}

func newMemory(program *bytecode.Program, host Host, maxBytes int64) memory {
	first := min(minAuditGap, maxBytes)
	mem := memory{maxBytes: maxBytes, auditAt: first, checkAt: first}
	if accounted, ok := host.(AccountedHost); ok {
		mem.account = accounted.Account()
	}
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

func (mem *memory) noteFreedMemory() { mem.refusalsWithoutAudit = 0 }

type outOfMemory struct{ error }

func (mem *memory) overCap(bytes int64) error {
	return outOfMemory{fmt.Errorf("this needs %d bytes of memory, and the limit is %d", bytes, mem.maxBytes)}
}

// reserve charges for memory that is about to be allocated, or refuses it. Anything that
// makes a value grow calls it first. A small allocation that can last only by being stored,
// which reserves, just adds to charged.
func (m *Machine) reserve(bytes int64) error {
	m.charged += bytes
	if m.charged <= m.checkAt && bytes < bulkBytes {
		return nil
	}
	return m.reserveSlowly(bytes)
}

func (m *Machine) reserveSlowly(bytes int64) error {
	m.spend(bytes)
	if m.charged <= m.checkAt {
		return nil
	}
	// If the account refuses, that may be for garbage, so an audit comes first.
	if m.charged <= m.auditAt && m.resizeAccount(m.charged) == nil {
		return nil
	}
	var found auditor
	if m.refusalsWithoutAudit > 0 {
		m.refusalsWithoutAudit--
	} else {
		found = m.audit()
		m.charged = found.bytes + bytes
	}
	needed := m.charged
	m.auditAt = min(needed+max(needed, minAuditGap), max(m.maxBytes, needed+m.maxBytes/16))
	var err error
	if needed > m.maxBytes && (bytes > 0 || needed > m.maxBytes+m.maxBytes/16) {
		err = m.overCap(needed)
	} else {
		err = m.resizeAccount(needed + needed/16) // Without room for garbage, audits would come too often.
	}
	if err != nil {
		m.charged, m.auditAt, m.checkAt = needed-bytes, needed-bytes, needed-bytes
		// The fault frees the stack. If that holds much, the next event deserves a fresh audit.
		if found.stackBytes <= m.maxBytes/16 {
			m.refusalsWithoutAudit += found.visits / visitsPerRefusal
		}
		return err
	}
	m.refusalsWithoutAudit = 0
	return nil
}

// resizeAccount asks the account for some bytes, and sets when to ask again.
func (mem *memory) resizeAccount(bytes int64) error {
	if mem.account == nil {
		mem.checkAt = mem.auditAt
		return nil
	}
	// A small program asks for all that it may use before its next audit, or it would ask every few events.
	granted, err := mem.account.Resize(max(bytes, min(mem.auditAt, 2*minAuditGap)))
	mem.checkAt = min(granted, mem.auditAt)
	return err
}

// audit measures what the variables, the builtins' caches and the stack hold, and empties the
// temporaries that are not on the stack. Those include the variables of blocks that have ended.
func (m *Machine) audit() auditor {
	m.audits++
	a := auditor{mark: m.audits}
	for _, h := range m.holders {
		if h.role != bytecode.Temporary {
			a.slot(&m.slots[h.slot])
		}
	}
	for _, call := range m.builtins {
		if call.Cache != nil {
			a.bytes += call.Cache.Bytes()
		}
	}
	lasting := a.bytes
	stacked := map[bytecode.Operand]bool{}
	for site := range m.activeSites {
		for entry := site.Stack; entry != nil; entry = entry.Below {
			stacked[entry.Slot] = true
		}
	}
	for _, h := range m.holders {
		switch s := &m.slots[h.slot]; {
		case stacked[h.slot]:
			a.slot(s)
		case h.role == bytecode.Temporary:
			s.text, s.ref = "", nil
		}
	}
	a.stackBytes, m.memoBytes = a.bytes-lasting, a.memoBytes
	return a
}

type auditor struct {
	mark       mark
	bytes      int64
	stackBytes int64 // the part of bytes that only the stack holds
	memoBytes  int64 // the part that is the memos of maps
	visits     int
}

func (a *auditor) slot(s *slot) {
	switch {
	case s.kind.IsText():
		a.bytes += int64(len(s.text))
	case s.kind >= bytecode.Sequence:
		a.object(s.ref)
	}
}

func (a *auditor) object(ref any) {
	switch o := ref.(type) {
	case *sequence:
		if o != nil && a.isFirstVisit(&o.lastAudit) {
			a.bytes += sequenceBytes + int64(cap(o.values))*valueBytes + textBytes(o.values)
			a.visits += len(o.values)
		}
	case *dict:
		if a.isFirstVisit(&o.lastAudit) {
			a.bytes += dictBytes + int64(o.values.len())*entryBytes + o.keyBytes + o.index.MemoBytes()
			a.memoBytes += o.index.MemoBytes()
			a.column(&o.values)
		}
	case *window:
		if a.isFirstVisit(&o.lastAudit) {
			a.window(o)
		}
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

func (a *auditor) isFirstVisit(lastAudit *mark) bool {
	first := *lastAudit != a.mark
	*lastAudit = a.mark
	a.visits++
	return first
}

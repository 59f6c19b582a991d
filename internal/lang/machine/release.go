package machine

import (
	"strings"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// A string of largeText bytes or more keeps little other memory alive, so Release does not copy it.
	largeText = 16 << 10
	// maxIdleValues is the largest buffer of arguments that an idle machine keeps.
	maxIdleValues = 256
)

// Release makes the machine let go of the batches that it was given, so that their
// memory can be freed. Variables that a later event may read copy what they borrowed.
func (m *Machine) Release() {
	if m.input != nil && len(m.program.Subscriptions) == 1 { // The next event takes its place, so it needs no copy.
		m.input.ref = nil
	}
	for i := range m.holders {
		h := &m.holders[i]
		if s := &m.slots[h.slot]; h.role == bytecode.Variable {
			h.own(s)
		} else {
			s.text = ""
			m.assign(&s.ref, nil)
		}
	}
	for _, q := range m.spare {
		clear(q.values)
	}
	if cap(m.values) > maxIdleValues {
		m.values = nil
	}
	clear(m.values[:cap(m.values)])
}

func (h *holder) own(s *slot) {
	if s.kind.IsText() {
		if unsafe.StringData(s.text) != unsafe.StringData(h.text) {
			s.text = detach(s.text)
		}
		h.text = s.text
	}
	switch ref := s.ref.(type) {
	case *sequence:
		ref.own(detach)
	case *tuple.Batch:
		if ref != h.event {
			row := tuple.NewBatch(ref.Schema())
			if row.AppendRows(ref, int(s.bits), int(s.bits)+1) == nil {
				s.ref, s.bits, h.event = row, 0, row
			}
		}
	}
}

func detach(text string) string {
	if len(text) >= largeText {
		return text
	}
	return strings.Clone(text)
}

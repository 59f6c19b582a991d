package machine

import (
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// An Evaluator runs the routines of a CQL query, which have no host. It belongs to
// one goroutine at a time, its errors are of the type [*Error], and it borrows
// from the batches that it is given for as long as it lives.
type Evaluator struct{ machine *Machine }

// NewEvaluator returns an evaluator whose slots have their starting values.
func NewEvaluator(program *bytecode.Program) *Evaluator {
	return &Evaluator{New(program, nil, nil, nil, 0)}
}

// Share gives the evaluator the values that [bytecode.Load] reads. The caller may change them between routines.
func (e *Evaluator) Share(frame []tuple.Value) { e.machine.frame = frame }

// Bind puts a row in an event slot.
func (e *Evaluator) Bind(event bytecode.Operand, rows *tuple.Batch, row int) {
	s := &e.machine.slots[event]
	s.ref, s.bits = rows, uint64(row)
}

// Set puts a value in a slot of its own kind, or of any kind.
func (e *Evaluator) Set(slot bytecode.Operand, v tuple.Value) { e.machine.slots[slot].set(v) }

// Value returns what a slot holds.
func (e *Evaluator) Value(slot bytecode.Operand) tuple.Value { return e.machine.slots[slot].value() }

// Eval runs a routine that does not select, once.
func (e *Evaluator) Eval(routine bytecode.Entry) error { return e.machine.start(routine, 0, 0) }

// Scan runs a routine with each row from up to to in an event slot. It returns the
// rows that the routine selected, which are valid until the next call.
func (e *Evaluator) Scan(routine bytecode.Entry, event bytecode.Operand, rows *tuple.Batch, from, to int) ([]int32, error) {
	m := e.machine
	m.input, m.selected = &m.slots[event], m.selected[:0]
	for ; from < to; from = m.row {
		e.Bind(event, rows, from)
		if err := m.start(routine, from, to); err != nil {
			return m.selected, err
		}
	}
	return m.selected, nil
}

func (s *slot) setExact(n int64, fits bool) bool {
	s.setInt(n)
	return fits
}

func (m *Machine) call(in *instruction) error {
	result, err := m.program.Functions[in.number].Call(m.gather(in.list))
	if err != nil {
		return err
	}
	return in.a.setWanted(result, in.want)
}

// gather returns the basic values in some slots. They are valid until the next call out of the machine.
func (m *Machine) gather(list []*slot) []tuple.Value {
	m.values = m.values[:0]
	for _, s := range list {
		m.values = append(m.values, s.value())
	}
	return m.values
}

package machine

import (
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// An Evaluator runs the routines of a CQL query, which have no host. It belongs to
// one goroutine at a time, its errors are of the type [*Error], and it borrows
// from the batches that it is given for as long as it lives.
type Evaluator struct{ machine *Machine }

// NewEvaluator returns an evaluator whose slots have their starting values. [bytecode.Load]
// reads the frame, which the caller may change between routines.
func NewEvaluator(program *bytecode.Program, frame []tuple.Value, meter Meter) *Evaluator {
	m := New(program, nil, nil, nil, 0)
	m.frame, m.meter = frame, meter
	return &Evaluator{m}
}

// A Meter is told of each call that reads or makes long strings: of their bytes, and of the
// change in those that the evaluator's slots hold. Its error ends the routine.
type Meter func(work, held int64) error

// minMetered is the length of the shortest text that is worth telling a meter of.
const minMetered = 256

// Bind puts a row in an event slot.
func (e *Evaluator) Bind(event bytecode.Operand, rows *tuple.Batch, row int) {
	s := &e.machine.slots[event]
	s.ref, s.bits = rows, uint64(row)
}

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
	// All the lengths are ORed together, which is a quick way to learn whether any is long.
	args, lengths := m.values[:0], len(in.a.text)
	for _, s := range in.list {
		args, lengths = append(args, s.value()), lengths|len(s.text)
	}
	m.values = args
	result, err := m.program.Functions[in.number].Call(args)
	if err == nil && lengths|len(result.Text()) >= minMetered {
		err = m.meterCall(in.a, result)
	}
	if err != nil {
		return err
	}
	if kind := bytecode.Kind(result.Type()); !in.want.Has(kind) {
		return mismatch(in.want, kind)
	}
	in.a.set(result)
	return nil
}

// meterCall tells the meter of a call. It must run while the slot still holds the previous result.
func (m *Machine) meterCall(dst *slot, result tuple.Value) error {
	long := func(text string) int64 {
		if len(text) < minMetered {
			return 0
		}
		return int64(len(text))
	}
	made, dropped := long(result.Text()), long(dst.text)
	dst.text = result.Text()
	return m.meter(textBytes(m.values)+made, made-dropped)
}

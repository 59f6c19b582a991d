// Package machine executes bytecode: automata, for package vm, and CQL's expressions,
// through an [Evaluator].
//
// Start at execute.go, the dispatch loop. link.go points each instruction at its slots,
// slot.go says how a slot holds a value, memory.go enforces the cap on live values, and
// budget.go that on work. Most other files hold one family of builtins.
//
// Handling an event copies nothing: variables borrow strings and rows from the batch
// until [Machine.Release], and containers copy what they keep. A machine belongs to
// one goroutine at a time.
package machine

import (
	"cmp"
	"time"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Machine is one running program: its variables and its place.
type Machine struct {
	program *bytecode.Program
	slots   []slot
	code    []instruction
	pc      int32 // the instruction being executed

	topic     int   // of the event being handled
	input     *slot // holds that event; nil during initialization
	row, stop int
	turns     int64 // in this call
	turnLimit int64 // the turn after which this event is due for review

	budget budget

	host     Host
	location *time.Location
	zone     *time.Location // the last that a program named
	tables   []association
	version  uint64 // changes whenever a row that a table returned may have

	memory
	spare    []*sequence   // no longer referred to, and ready for reuse
	arena    []byte        // where short computed strings go
	values   []tuple.Value // the arguments of a call out of the machine
	resolved instruction   // what a Dynamic instruction turned out to be

	frame    []tuple.Value // for Load
	meter    Meter         // for Call
	selected []int32       // by Select
}

// New returns a machine whose variables have their starting values. It takes a table for each of
// the program's. A nil location is UTC, and a maxBytes of 0 is the default cap on live memory.
func New(program *bytecode.Program, host Host, tables []Table, location *time.Location, maxBytes int64) *Machine {
	m := &Machine{
		program:  program,
		slots:    make([]slot, len(program.Slots)),
		host:     host,
		location: cmp.Or(location, time.UTC),
		tables:   make([]association, len(program.Tables)),
		memory:   newMemory(program, cmp.Or(maxBytes, defaultMaxBytes)),
	}
	for i, described := range program.Slots {
		if m.slots[i].set(described.Value); described.Kind != bytecode.Any {
			m.slots[i].kind = described.Kind
		}
	}
	for i := range m.tables {
		m.tables[i] = association{Table: tables[i], name: program.Tables[i].Name, schema: program.Tables[i].Schema}
	}
	m.link()
	return m
}

// Init runs the initialization. Its error is an [*Error].
func (m *Machine) Init() error {
	m.input = nil
	return m.start(m.program.Init, 0, 0)
}

// Run runs the behavior for rows of a topic, as vm.Machine.Run describes. Its error is an [*Error].
func (m *Machine) Run(topic int, rows *tuple.Batch, from, to int) (next int, err error) {
	if from >= to {
		return from, nil
	}
	m.topic, m.input = topic, &m.slots[m.program.Subscriptions[topic].Slot]
	m.input.ref, m.input.bits, m.input.text = rows, uint64(from), m.program.Topics[topic].Name
	if err := m.start(m.program.Behavior, from, to); err != nil {
		return m.row + 1, err
	}
	return m.row, nil
}

func (m *Machine) start(entry bytecode.Entry, from, to int) error {
	m.row, m.stop, m.turns, m.turnLimit, m.budget.open = from, to, 0, turnsPerReview, false
	m.version++
	if err := m.execute(&m.code[entry]); err != nil {
		return &Error{m.program.Source.Errorf(m.program.Sites[m.pc].Pos, "%v", err), err}
	}
	return nil
}

// Row returns the row being handled. It is for the host's callbacks.
func (m *Machine) Row() int { return m.row }

// Pause makes Run return when this event ends. It is for the host's callbacks.
func (m *Machine) Pause() { m.stop = 0 }

// An Error is a program's mistake, or its host's refusal, at a place in the source.
type Error struct {
	located *diag.Error
	cause   error
}

// Error returns "file:line:column: message", then the source line and a caret.
func (e *Error) Error() string { return e.located.Error() }

// Unwrap returns the error that holds the place, and then the cause, such as a host's error.
func (e *Error) Unwrap() []error { return []error{e.located, e.cause} }

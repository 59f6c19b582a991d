// Package machine executes bytecode: automata, for package vm, and CQL's expressions,
// through an [Evaluator].
//
// A program starts in the interpreter, and is compiled to machine code once it proves busy: see engine.go.
// The interpreter defines what each instruction does, and the files lower*.go mirror its usual cases.
//
// Start at execute.go, the dispatch loop. link.go points each instruction at its slots,
// slot.go says how a slot holds a value, memory.go enforces the cap on live values, and
// budget.go that on work. calls.go follows the calls in progress, and builtin.go runs the
// functions of package builtin. Most other files hold the instructions on one kind of value.
//
// Handling an event copies nothing: variables borrow strings and rows from the batch
// until [Machine.Release], and containers copy what they keep. A machine belongs to
// one goroutine at a time.
package machine

import (
	"cmp"
	"time"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Machine is one running program: its variables and its place.
type Machine struct {
	program *bytecode.Program
	slots   []slot
	code    []instruction
	pc      int32 // the instruction being executed

	engine   engine
	coldWork int64        // the events and turns left before the program is compiled
	entry    *instruction // of the routine
	running  bool         // The routine has rows left.

	topic     int   // of the event being handled
	input     *slot // holds that event; nil during initialization
	row       int   // of the event being handled
	stopRow   int   // the row before which Run returns
	turns     int64 // taken in this call of Run or Init
	turnLimit int64 // the turn after which the budget is next checked

	budget budget

	host     Host
	location *time.Location
	tables   []association

	memory
	spare      []*sequence     // no longer referred to, and ready for reuse
	arena      []byte          // where short computed strings go
	values     []tuple.Value   // the arguments of a call out of the machine
	sawNull    bool            // flatten has met a row that may have a NULL
	resolved   instruction     // what a Dynamic instruction turned out to be
	promoted   slot            // an int that is being used as a real
	builtins   []*builtinCall  // one for each CallBuiltin instruction
	blanks     [][]tuple.Value // for each layout, the record that has no field given
	blankNulls []bool          // for each layout, whether that record may have NULLs

	frame    []tuple.Value // what Load reads
	meter    Meter         // is told what each Call costs
	selected []int32       // the rows that Select has noted
}

// New returns a machine whose variables have their starting values. It takes a table for each of
// the program's. A nil location is UTC, and a maxBytes of 0 is the default cap on live memory.
func New(program *bytecode.Program, host Host, tables []Table, location *time.Location, maxBytes int64) *Machine {
	m := &Machine{
		program:  program,
		engine:   interpreted{},
		coldWork: workBeforeCompiling(program),
		slots:    make([]slot, len(program.Slots)),
		host:     host,
		location: cmp.Or(location, time.UTC),
		tables:   make([]association, len(program.Tables)),
		memory:   newMemory(program, host, cmp.Or(maxBytes, defaultMaxBytes)),
	}
	for i, described := range program.Slots {
		m.slots[i].set(described.Value)
		if described.Kind != bytecode.Any {
			m.slots[i].kind = described.Kind
		}
	}
	for i := range m.tables {
		m.tables[i] = newAssociation(tables[i], program.Tables[i].Table, program.Plain)
	}
	for _, layout := range program.Layouts {
		m.blanks, m.blankNulls = append(m.blanks, blankRecord(layout.Schema)), append(m.blankNulls, layout.Schema.HasNullable())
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
	m.row, m.stopRow = from, to
	m.turns, m.turnLimit, m.budget.started = 0, turnsPerCheck, false
	m.pc, m.entry = int32(entry), &m.code[entry]
	for m.running = true; m.running; {
		if err := m.engine.run(m); err != nil {
			return m.fault(err)
		}
	}
	return nil
}

func (m *Machine) fault(cause error) *Error {
	return &Error{m.program.Source.Errorf(m.program.Sites[m.pc].Pos, "%v", cause), m.trace(), m.markRunaway(cause)}
}

// Row returns the row being handled. It is for the host's callbacks.
func (m *Machine) Row() int { return m.row }

// Pause makes Run return when this event ends. It is for the host's callbacks.
func (m *Machine) Pause() { m.stopRow = 0 }

// An Error is a program's mistake, or its host's refusal, at a place in the source.
type Error struct {
	located *diag.Error
	trace   string // the calls that led there, each on a new line
	cause   error
}

// Error returns "file:line:column: message", then the source line and a caret, then the calls that led there.
func (e *Error) Error() string { return e.located.Error() + e.trace }

// Unwrap returns the error that holds the place, and then the cause, such as a host's error.
func (e *Error) Unwrap() []error { return []error{e.located, e.cause} }

// Package vm runs compiled GAPL automata and CQL expressions.
//
// Compile a program with package gapl, give it and a [Host] to [New], call
// [Machine.Init] once, and then [Machine.Run] for each run of events. Most Go
// programs want package cache instead, which is such a host.
//
// Whatever a program does wrong, an endless loop and runaway memory included, comes
// back as a [Fault]. A machine belongs to one goroutine at a time.
//
// Handling an event copies nothing: variables borrow strings and rows from the batch
// until [Machine.Release], and containers copy what they keep.
package vm

import (
	"cmp"
	"errors"
	"time"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Options are a machine's settings. The zero value is valid.
type Options struct {
	Location *time.Location // the zone of the calendar builtins; nil for UTC
	MaxBytes int64          // the cap on live memory; 0 for 64 MiB
}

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
	turnLimit int64 // for this event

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
	selected []int32       // by Select
}

// New returns a machine for a gapl.Program, whose variables have their starting values.
func New(program *bytecode.Sealed, host Host, options Options) *Machine {
	return newMachine(bytecode.Unseal(program), host, options)
}

func newMachine(program *bytecode.Program, host Host, options Options) *Machine {
	m := &Machine{
		program:  program,
		slots:    make([]slot, len(program.Slots)),
		host:     host,
		location: cmp.Or(options.Location, time.UTC),
		tables:   make([]association, len(program.Tables)),
		memory:   newMemory(program, cmp.Or(options.MaxBytes, defaultMaxBytes)),
	}
	for i, described := range program.Slots {
		if m.slots[i].set(described.Value); described.Kind != bytecode.Any {
			m.slots[i].kind = described.Kind
		}
	}
	for i := range m.tables {
		m.tables[i] = association{Table: host.Table(i), name: program.Tables[i].Name, schema: program.Tables[i].Schema}
	}
	m.link()
	return m
}

// Init runs the initialization. Its error is a [*Fault].
func (m *Machine) Init() error {
	m.input = nil
	return m.start(m.program.Init, 0, 0)
}

// Run runs the behavior once for each row from up to to, which are events of the
// program's topic with the given index. It returns the first row not yet handled.
//
// That is before to if the host called [Machine.Pause], if the loops have made
// 100,000 turns, or on a [*Fault]. After a fault it is the row that follows the
// faulting one, and the machine can go on. The batch must never change.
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
	m.row, m.stop, m.turns, m.turnLimit = from, to, 0, maxTurns
	m.version++
	if err := m.execute(&m.code[entry]); err != nil {
		return &Fault{m.program.Source.Errorf(m.program.Sites[m.pc].Pos, "%v", err), err}
	}
	return nil
}

// Row returns the row being handled. It is for the host's callbacks.
func (m *Machine) Row() int { return m.row }

// Pause makes Run return when this event ends. It is for the host's callbacks.
func (m *Machine) Pause() { m.stop = 0 }

// A Fault is a program's mistake, or its host's refusal, at a place in the source.
type Fault struct {
	located *diag.Error
	cause   error
}

// Error returns "file:line:column: message", then the source line and a caret.
func (f *Fault) Error() string { return f.located.Error() }

// Unwrap returns the error that holds the place.
func (f *Fault) Unwrap() error { return f.located }

// Is reports whether the fault came from a host's error that matches target.
func (f *Fault) Is(target error) bool { return errors.Is(f.cause, target) }

// Package vm is the stack machine that runs compiled GAPL automata.
//
// Compile a program with package gapl, give it and a [Host] to [New], call
// [Machine.Init] once, and then [Machine.Run] for each run of events. Most Go
// programs want package cache instead, which is such a host.
//
// Whatever a program does wrong, an endless loop and runaway memory included, comes
// back as a [Fault]. A machine belongs to one goroutine at a time.
//
// The instructions are executed in internal/lang/machine, which CQL's expressions share.
package vm

import (
	"time"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

// Options are a machine's settings. The zero value is valid.
type Options struct {
	Location *time.Location // the zone of the calendar builtins; nil for UTC
	MaxBytes int64          // the cap on live memory; 0 for 64 MiB
}

// A Machine is one running program: its variables and its place.
type Machine struct{ core *machine.Machine }

// New returns a machine whose variables have their starting values.
func New(program *gapl.Program, host Host, options Options) *Machine {
	code := bytecode.Unseal(program)
	tables := make([]machine.Table, len(code.Tables))
	for i := range tables {
		tables[i] = host.Table(i)
	}
	return &Machine{machine.New(code, host, tables, options.Location, options.MaxBytes)}
}

// Save passes the program's persistent variables to put, as a series of values. Call it between
// two events. A string is valid during the call. Later releases read what this one saves.
func (m *Machine) Save(put func(tuple.Value)) { m.core.Save(put) }

// Restore takes what Save has given, for this program or another, and must come before Init. A persistent
// variable gets its value back if its name and type agree. Restore returns the names of those whose types do not.
func (m *Machine) Restore(saved []tuple.Value) (retyped []string, err error) {
	return m.core.Restore(saved)
}

// Init runs the initialization. Its error is a [*Fault].
func (m *Machine) Init() error { return asFault(m.core.Init()) }

// Run runs the behavior once for each row from up to to, which are events of the topic
// with the given index in [gapl.Program.Topics]. It returns the first row not yet handled.
//
// That is before to if the host called [Machine.Pause], if the events have taken much
// work, or on a [*Fault]. After a fault it is the row that follows the faulting one, and
// the machine can go on. The rows must have the topic's schema, and must not change
// until [Machine.Release], since variables borrow from them.
func (m *Machine) Run(topic int, rows *tuple.Batch, from, to int) (next int, err error) {
	next, err = m.core.Run(topic, rows, from, to)
	return next, asFault(err)
}

// Release makes the machine let go of the batches that it was given. Variables that a
// later event may read copy what they borrowed.
func (m *Machine) Release() { m.core.Release() }

// Row returns the row being handled. It is for the host's methods.
func (m *Machine) Row() int { return m.core.Row() }

// Pause makes Run return when this event ends. It is for the host's methods.
func (m *Machine) Pause() { m.core.Pause() }

// Bytes returns the memory charged to the program: what was live when that was last
// measured, and what it has allocated since.
func (m *Machine) Bytes() int64 { return m.core.Bytes() }

// A Fault is a program's mistake, or its host's refusal. [errors.As] finds its place
// as a [*gapl.SourceError], and [errors.Is] matches the host's error.
type Fault struct{ err error }

// Error returns "file:line:column: message", then the source line and a caret.
func (f *Fault) Error() string { return f.err.Error() }

// Unwrap returns an error that holds the place and the cause.
func (f *Fault) Unwrap() error { return f.err }

func asFault(err error) error {
	if err == nil {
		return nil
	}
	return &Fault{err}
}

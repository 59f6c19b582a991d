package vm

import (
	"iter"

	"github.com/hwcache/hwcache/tuple"
)

// A Host is the world as an automaton sees it. The machine calls it on the
// goroutine that runs the machine, and turns any error into a fault.
//
// The slices passed to a host are valid only during the call. Strings never change.
// No release will add a method to Host or to [Table].
type Host interface {
	// Now returns the time for tstampNow, and for a send that has none of its own.
	Now() tuple.Time
	// Table returns the program's associated table number i, always the same one.
	Table(i int) Table
	// Send delivers one row: its leading time and the rest of its values.
	Send(t tuple.Time, values []tuple.Value) error
	// SendElement delivers one element of a window, which has no leading time.
	SendElement(values []tuple.Value, last bool) error
	// Publish inserts a row in a table.
	Publish(table string, values []tuple.Value) error
	// PublishRow is Publish with the columns of an event, which saves a host that keeps batches from unpacking them.
	PublishRow(table string, rows *tuple.Batch, row int) error
	// Print writes a line for GAPL's print.
	Print(text string)
}

// A Table is a persistent table, keyed by the text that Identifier makes of its
// key columns. The rows that it returns are valid until the next write to any
// table, and must not be changed.
type Table interface {
	// Find returns the row with the given key, or nil.
	Find(key string) []tuple.Value
	// Put adds or replaces a row, which it copies, if that passes [tuple.Schema.Check].
	Put(row []tuple.Value) error
	// Remove deletes the row with the given key, if there is one.
	Remove(key string)
	// Rows yields every key and row, from the earliest written to the latest.
	Rows() iter.Seq2[string, []tuple.Value]
}

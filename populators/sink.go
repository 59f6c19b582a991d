package populators

import "github.com/hwcache/hwcache/tuple"

// A Sink takes a populator's rows. A feed of a cache is one, in this process or
// over the network. A populator calls its sink from one goroutine at a time.
type Sink interface {
	// Insert adds rows, which carry their own times, to a table; in a persistent
	// table they replace those with the same key. The sink keeps no reference to rows.
	Insert(table string, rows *tuple.Batch) error

	// Advance promises that every row before t has been inserted.
	Advance(t tuple.Time) error

	// Wants reports whether anything reads a table. A populator asks about once
	// a second, and only of the tables that are costly to fill.
	Wants(table string) bool
}

package machine

import (
	"iter"

	"github.com/hwcache/hwcache/internal/data/paged"
	"github.com/hwcache/hwcache/tuple"
)

// A Host is what the machine calls of a vm.Host, where each method is described.
type Host interface {
	Now() tuple.Time
	Send(t tuple.Time, values []tuple.Value) error
	SendElement(values []tuple.Value, last bool) error
	Publish(table string, values []tuple.Value) error
	PublishRow(table string, rows *tuple.Batch, row int) error
	Print(text string)
}

// A PagedTable is a table whose rows the machine reads in place.
type PagedTable interface {
	Paged() *paged.Table
	// Locate returns the place of the row with a key, or -1, and has the index remember that by the key's code.
	Locate(code tuple.Code, key string) int
}

// A Table is a vm.Table.
type Table interface {
	Find(key string) []tuple.Value
	Put(row []tuple.Value) error
	Remove(key string)
	Rows() iter.Seq2[string, []tuple.Value]
}

package tuple

import (
	"strings"
	"time"
)

const (
	// RowTime is the name of every row's own time. As a [Table.Time] it stands for [Batch.Time].
	RowTime = "tstamp"
	// DefaultLateness is the [Table.Lateness] of a stream whose CQL does not state one.
	DefaultLateness = 5 * time.Second
)

// A Table is the definition of a stream or of a persistent table.
type Table struct {
	Name       string
	Schema     *Schema
	Persistent bool // holds one row for each value of its key
	KeyColumns int  // how many of the first columns make up that key; 0 stands for 1

	// Time names the column that gives each row of a stream its time, or is [RowTime]. Such
	// rows may come out of order by up to Lateness. If it is empty, rows get their time of arrival.
	Time     string
	Lateness time.Duration
}

// KeyLen returns how many of the first columns make up the table's key, which is none for a stream.
func (t Table) KeyLen() int {
	if !t.Persistent {
		return 0
	}
	return max(t.KeyColumns, 1)
}

// TimeColumn returns the index of the column that Time names, if it names one.
func (t Table) TimeColumn() (int, bool) {
	if t.Time == "" {
		return -1, false
	}
	return t.Schema.Index(t.Time)
}

// A Catalog tells a compiler which tables there are.
type Catalog interface {
	// Table finds a table by its name, in any case.
	Table(name string) (Table, bool)
	// TableNames lists the tables.
	TableNames() []string
}

// NamesRowTime reports whether a name stands for the time that every row has, so that no column may take it.
func NamesRowTime(name string) bool {
	return strings.EqualFold(name, "tstamp") || strings.EqualFold(name, "timestamp")
}

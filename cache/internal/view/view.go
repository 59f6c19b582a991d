// Package view is tables as they were at one moment, for a query to scan.
//
// A [View] holds any number of [Table] values, each of which shares memory with the table that it
// was taken from and needs no lock. Views may share a Table, but one goroutine at a time uses a View.
package view

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A View implements [cql.Snapshot].
type View struct {
	now      tuple.Time
	tables   []namedTable
	warnings []string
	room     [1]namedTable // Most queries read one table, and this spares them an allocation.
}

type namedTable struct {
	name string
	Table
}

// A Table is the rows of one table: a [*Stream], a [*Persistent] or a [Computed].
type Table interface {
	// scan is [View.Scan] for this table.
	scan(v *View, span cql.Span, wanted []bool, visit func(columnar.Run) error) error
	// pin returns the rows that it may come to keep in memory alone, and discard lets go of them for good.
	pin() accountant.Pin
	discard()
}

// New returns a view of a moment, with no tables yet.
func New(now tuple.Time) *View {
	v := &View{now: now}
	v.tables = v.room[:0]
	return v
}

// Add adds a table, under the name that the query's plan has for it.
func (v *View) Add(name string, t Table) { v.tables = append(v.tables, namedTable{name, t}) }

// Clone returns a view of the same tables, to which others can be added.
func (v *View) Clone() *View { return &View{now: v.now, tables: slices.Clone(v.tables)} }

// Tables yields the view's tables by name.
func (v *View) Tables() iter.Seq2[string, Table] {
	return func(yield func(string, Table) bool) {
		for _, t := range v.tables {
			if !yield(t.name, t.Table) {
				return
			}
		}
	}
}

// Now returns the view's moment.
func (v *View) Now() tuple.Time { return v.now }

// Scan visits the rows of a table that lie in a span. A column that is false in wanted may be left unfilled.
func (v *View) Scan(name string, span cql.Span, wanted []bool, visit func(columnar.Run) error) error {
	i := slices.IndexFunc(v.tables, func(t namedTable) bool { return t.name == name })
	if i < 0 {
		return fmt.Errorf("%s is not among the query's tables", name)
	}
	return v.tables[i].scan(v, span, wanted, visit)
}

// Batches is like Scan, and gives all the columns in batches, each of which is valid during its visit.
func (v *View) Batches(name string, span cql.Span, visit func(*tuple.Batch) error) error {
	return v.Scan(name, span, nil, func(run columnar.Run) error { return columnar.EachBatch(run, visit) })
}

// asRuns lets a source of batches serve a scan.
func asRuns(visit func(columnar.Run) error) func(*tuple.Batch) error {
	return func(rows *tuple.Batch) error { return visit(columnar.Rows{Batch: rows}) }
}

// Warnings tells of rows that the scans so far needed, and that were gone.
func (v *View) Warnings() []string { return v.warnings }

func (v *View) warn(warning string) {
	if !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

// Computed is a table whose rows are made for each scan. They describe the present, so a span's times do not apply.
type Computed func() *tuple.Batch

func (Computed) pin() accountant.Pin { return accountant.Pin{} }
func (Computed) discard()            {}

func (compute Computed) scan(_ *View, span cql.Span, _ []bool, visit func(columnar.Run) error) error {
	rows := compute()
	n := int(min(int64(rows.Len()), span.Last))
	if n == 0 {
		return nil
	}
	return visit(columnar.Rows{Batch: rows.Slice(rows.Len()-n, rows.Len())})
}

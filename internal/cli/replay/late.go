package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A lateFilter keeps from a stream with no TIME option the rows that the cache would have to give another
// time: those older than its last row. They come from a pipe, or from a file that follows a newer one.
type lateFilter struct {
	table, late tuple.Table
	latest      tuple.Time
	isPipe      bool // one row from the future would then make all the others late
}

// lateTable returns the stream for a table's late rows. Its first column has their times.
func lateTable(table tuple.Table) tuple.Table {
	name := "own_time"
	for _, taken := table.Schema.Index(name); taken; _, taken = table.Schema.Index(name) {
		name += "_"
	}
	return tuple.Table{Name: table.Name + "_late", Schema: tuple.NewSchema(slices.Insert(table.Schema.Columns(), 0, tuple.Column{Name: name, Type: tuple.Tstamp})...)}
}

func (r *run) newLateFilter(ctx context.Context, table tuple.Table, isPipe bool) (*lateFilter, error) {
	f := &lateFilter{table: table, late: lateTable(table), isPipe: isPipe}
	last, err := r.cache.Exec(ctx, "select tstamp from "+output.QuoteName(table.Name)+" [last]")
	if err == nil && last.Rows.Len() > 0 {
		f.latest = last.Rows.Tstamp(0, 0)
	}
	return f, err
}

// split divides rows, which are in order of time, between the table and its late stream.
func (f *lateFilter) split(rows rowfile.Rows) (parts chunk) {
	limit := tuple.Time(math.MaxUint64)
	if f.isPipe {
		limit = max(f.latest, tuple.TimeOf(time.Now()).Add(maxLead))
	}
	from := sort.Search(rows.Len(), func(row int) bool { return rows.Time(row) >= f.latest })
	to := sort.Search(rows.Len(), func(row int) bool { return rows.Time(row) > limit })
	if to-from < rows.Len() {
		late := tuple.NewBatch(f.late.Schema)
		for row := range rows.Len() {
			if row < from || row >= to {
				_ = late.Append(0, rows.Values(row, []tuple.Value{tuple.TstampValue(rows.Time(row))})...) // the schema was made to fit
			}
		}
		parts, rows = chunk{{table: f.late.Name, rows: rowfile.Rows{Batch: late}}}, rows.Slice(from, to)
	}
	if rows.Len() > 0 {
		f.latest, parts = rows.Time(rows.Len()-1), append(parts, part{table: f.table.Name, rows: rows})
	}
	return parts
}

// noteLate counts a table's late rows, and makes their stream for the first.
func (r *run) noteLate(ctx context.Context, table tuple.Table, rows int) error {
	if r.late[table.Name] == 0 {
		late := lateTable(table)
		if err := r.cache.Create(ctx, late); err != nil {
			return fmt.Errorf("making %s for rows that came late: %w", late.Name, err)
		}
	}
	r.late[table.Name] += int64(rows)
	return nil
}

func (r *run) warnOfLateRows() {
	status := r.cache.Status()
	for _, t := range status.Tables {
		if n := t.Late + r.late[t.Name]; n > 0 {
			r.warnf("%s came too late for %s, or from the future, and went to %[2]s_late; put a table's files side by side, "+
				"and give a pipe's table a TIME option with enough LATENESS", diag.Count(n, "row"), t.Name)
		}
	}
	if status.LateRows > 0 {
		r.warnf("rows that took the clock's time, because a later one had been written to their table: %d", status.LateRows)
	}
}

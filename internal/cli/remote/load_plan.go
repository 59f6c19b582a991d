package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// pipeWait is how long rows from a slow pipe wait for more before they are sent.
	pipeWait = 100 * time.Millisecond

	// historyLateness is for a table made from a file that ends longer ago than this. A watermark moves on with
	// the clock, so with a short lateness the start of the next file would be late within seconds.
	historyLateness = time.Hour
)

// plan opens the files, finds or makes their table, and decides whether their rows must be sorted.
func (l *loader) plan(ctx context.Context, files []File) (plan loadPlan, err error) {
	options := l.Rows
	options.Location, options.MaxWait = time.Local, pipeWait
	for _, file := range files {
		reader, err := rowfile.NewReader(file.Name, file.Content, options)
		if err != nil {
			return plan, err
		}
		plan.readers = append(plan.readers, reader)
	}
	plan.table, err = l.client.Table(ctx, l.Table)
	missing := errors.Is(err, clients.ErrNotFound)
	if missing {
		plan.table, err = l.tableFor(files[0].Name, plan.readers[0])
	} else if err == nil && l.Lateness != 0 && l.Lateness != plan.table.Lateness {
		output.Warn(l.Stderr, "--lateness is ignored, as "+plan.table.Name+" exists")
	}
	if err != nil {
		return plan, err
	}
	for i, reader := range plan.readers {
		if err := l.bind(files[i].Name, reader, plan.table); err != nil {
			return plan, err
		}
	}
	if missing {
		if err := l.client.Create(ctx, plan.table); err != nil {
			return plan, err
		}
		fmt.Fprintf(l.Stderr, "created %s %s%s\n", plan.table.Name, plan.table.Schema, describeTime(plan.table))
	}
	if plan.table.Time == "" {
		return plan, nil
	}
	if plan.sorted, err = needSorting(ctx, plan.readers); err == nil {
		plan.lateBefore, err = l.lateRows(ctx, plan.table)
	}
	return plan, err
}

// tableFor returns the table to make from a file. It keeps the rows' times, if they have any.
func (l *loader) tableFor(name string, reader *rowfile.Reader) (table tuple.Table, err error) {
	table.Name = l.Table
	if table.Schema, err = reader.Infer(); err != nil {
		return table, err
	}
	timing, now := reader.Timing(), tuple.TimeOf(time.Now())
	switch {
	case timing.Doubt != "":
		output.Warn(l.Stderr, "the rows take the time of their arrival, as "+name+" "+timing.Doubt)
	case timing.Implied && timing.Latest > now.Add(time.Minute):
		// These are such as dates of expiry, and a stream would refuse them all.
		output.Warn(l.Stderr, fmt.Sprintf("the rows take the time of their arrival, as %s has times in the future under %s", name, output.Printable(timing.Field)))
	case timing.Field != "":
		lateness := tuple.DefaultLateness
		if !reader.IsPipe() && timing.Latest.Add(historyLateness) < now {
			lateness = historyLateness
		}
		table.Time, table.Lateness = cmp.Or(timing.Column, tuple.RowTime), cmp.Or(l.Lateness, lateness)
	}
	return table, nil
}

func describeTime(table tuple.Table) string {
	if table.Time == "" {
		return ""
	}
	return fmt.Sprintf(", with TIME %s and a lateness of %v, for which automata and continuous queries wait", output.Printable(table.Time), table.Lateness)
}

// bind refuses a file whose rows would not get the times that the user means.
func (l *loader) bind(name string, reader *rowfile.Reader, table tuple.Table) error {
	if err := reader.Bind(table); err != nil {
		return err
	}
	if table.Persistent {
		reader.CountLines()
	}
	timing := reader.Timing()
	chooses := len(l.Rows.Time) > 0 && !slices.Contains(l.Rows.Time, rowfile.NoTime)
	switch {
	case table.Time != "" && timing.Doubt != "":
		return fmt.Errorf("%s keeps its rows' times, and %s %s", table.Name, name, timing.Doubt)
	case chooses && timing.Chosen == "":
		return fmt.Errorf("--time %s: %s has no such column, or %s does not take its time from there", l.Rows.Time[0], name, table.Name)
	default:
		return nil
	}
}

// needSorting reports whether the files' rows, one file after another, are out of order and can be sorted.
func needSorting(ctx context.Context, readers []*rowfile.Reader) (bool, error) {
	if slices.ContainsFunc(readers, func(r *rowfile.Reader) bool { return r.IsPipe() || r.Timing().Field == "" }) {
		return false, nil
	}
	var latest tuple.Time
	for _, reader := range readers {
		order := reader.Timing().Order
		if !order.Whole && !order.Unordered {
			var err error
			if order, err = reader.OrderCheck()(ctx); err != nil {
				return false, err
			}
		}
		if order.Unordered || order.Earliest < latest {
			return true, nil
		}
		latest = order.Latest
	}
	return false, nil
}

package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// LoadOptions says where rows go.
type LoadOptions struct {
	Table    string
	Upsert   bool
	Lateness time.Duration // of a table that is made from a file with times; zero to choose it
	Rows     rowfile.Options
	Stderr   io.Writer // gets warnings, and the count of rows inserted
}

// A File is rows in CSV or JSON, and the name by which messages refer to them.
type File struct {
	Name    string
	Content io.Reader
}

// Load inserts the rows of some files, and makes the table from the first if it is missing.
func Load(ctx context.Context, client *clients.Client, files []File, options LoadOptions) error {
	l := &loader{LoadOptions: options, client: client, write: client.Insert}
	if options.Upsert {
		l.write = client.Upsert
	}
	return l.run(ctx, files)
}

// A loader inserts files. It has one batch in flight at a time, so that it can say which rows were inserted.
type loader struct {
	LoadOptions
	client *clients.Client
	write  func(context.Context, string, *tuple.Batch) (tuple.Time, error)

	inserted, refused, unconfirmed int64
}

// A loadPlan is how files go into their table.
type loadPlan struct {
	table      tuple.Table
	readers    []*rowfile.Reader
	sorted     bool
	lateBefore int64 // the table's count of late rows
}

func (l *loader) run(ctx context.Context, files []File) error {
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	planned, batches, ended := make(chan loadPlan), make(chan rowfile.Rows), make(chan error, 1)
	go func() { ended <- l.read(reading, files, planned, batches) }() // a read from a pipe cannot be cancelled
	var plan loadPlan
	for {
		var err error
		select {
		case plan = <-planned:
		case rows := <-batches:
			err = l.insert(ctx, rows)
		case err = <-ended:
		case <-ctx.Done():
			err = context.Canceled
		}
		if err == nil {
			continue
		}
		l.warnOfOtherRows(context.WithoutCancel(ctx), plan)
		if err == io.EOF { //nolint:errorlint // a lost connection may wrap io.EOF
			fmt.Fprintf(l.Stderr, "inserted %s into %s\n", diag.Count(l.inserted, "row"), l.Table)
			return nil
		}
		output.Report(l.Stderr, err)
		_, isBadRow := errors.AsType[*diag.Error](err)
		return errors.New(l.summary(plan.sorted && !isBadRow))
	}
}

// read sends its plan and then the files' rows, and returns io.EOF after the last.
func (l *loader) read(ctx context.Context, files []File, planned chan<- loadPlan, batches chan<- rowfile.Rows) error {
	plan, err := l.plan(ctx, files)
	if err == nil {
		err = send(ctx, planned, plan)
	}
	current := 0
	next := func() (rowfile.Rows, error) {
		for ; ctx.Err() == nil; current++ {
			if rows, err := plan.readers[current].Next(); !errors.Is(err, io.EOF) || current == len(plan.readers)-1 {
				return rows, err
			}
		}
		return rowfile.Rows{}, context.Canceled
	}
	if err == nil && plan.sorted {
		err = cmp.Or(rowfile.Sort(next, rowfile.SortBytes, func(rows rowfile.Rows) error { return send(ctx, batches, rows) }), io.EOF)
	}
	for err == nil {
		var rows rowfile.Rows
		if rows, err = next(); err == nil {
			err = send(ctx, batches, rows)
		}
	}
	if ctx.Err() != nil {
		return context.Canceled
	}
	for i, reader := range plan.readers {
		output.Warn(l.Stderr, reader.Warnings()...)
		if reader.IgnoresTimes() {
			output.Warn(l.Stderr, files[i].Name+": the rows' own times are ignored, as the table has no TIME option")
		}
	}
	return err
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return context.Canceled
	}
}

func (l *loader) insert(ctx context.Context, rows rowfile.Rows) error {
	inserted, err := rows.Insert(func(batch *tuple.Batch) error {
		// An interrupt does not cancel the write, because the batch's outcome would then be unknown.
		_, err := l.write(context.WithoutCancel(ctx), l.Table, batch)
		if errors.Is(err, clients.ErrInterrupted) {
			l.unconfirmed = int64(batch.Len())
		}
		return err
	}, clients.ErrDuplicateKey, l.Rows.BadRows)
	if l.inserted += int64(inserted); err == nil {
		l.refused += int64(rows.Len() - inserted)
	}
	return err
}

// warnOfOtherRows tells of the rows that were read, and are not in the table. It takes late ones off the count of those inserted.
func (l *loader) warnOfOtherRows(ctx context.Context, plan loadPlan) {
	if l.refused > 0 {
		output.Warn(l.Stderr, diag.Count(l.refused, "row")+" set aside for a duplicate key")
	}
	if plan.table.Time == "" || l.inserted == 0 || l.unconfirmed > 0 {
		return
	}
	total, err := l.lateRows(ctx, plan.table)
	if err != nil {
		output.Warn(l.Stderr, fmt.Sprintf("cannot tell whether any rows came too late for %s: %v", l.Table, err))
	} else if late := min(total-plan.lateBefore, l.inserted); late > 0 {
		l.inserted -= late
		output.Warn(l.Stderr, fmt.Sprintf("%s went to %s_late, being over %v behind the table's time or in the future; "+
			"name all the files of a history in one insert, or make the table with a greater --lateness", diag.Count(late, "row"), plan.table.Name, plan.table.Lateness))
	}
}

func (l *loader) lateRows(ctx context.Context, table tuple.Table) (int64, error) {
	status, err := l.client.Status(ctx)
	for _, t := range status.Tables {
		if t.Name == table.Name {
			return t.Late, err
		}
	}
	return 0, err
}

// summary says which rows were inserted before a failure.
func (l *loader) summary(byTime bool) string {
	switch count := diag.Count(l.inserted, "row"); {
	case l.unconfirmed > 0:
		return fmt.Sprintf("%s went into %s; of the next %d, all did or none; no later one did", count, l.Table, l.unconfirmed)
	case l.inserted > 0 && byTime:
		return fmt.Sprintf("%s went into %s, from the earliest on, and no others", count, l.Table)
	case l.inserted > 0:
		return fmt.Sprintf("%s went into %s, from the start of the file, and no others", count, l.Table)
	default:
		return "no rows went into " + l.Table
	}
}

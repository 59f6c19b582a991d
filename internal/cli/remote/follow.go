package remote

import (
	"context"
	"io"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Follower prints the events of a subscription.
type Follower struct {
	Format output.Format
	Count  uint64 // how many to stop after; 0 for no end
	Timed  bool   // rows get their time as a first column
}

// Print prints events as they come, and closes the subscription. It returns nil when the
// source ends without a fault, and on an interrupt, which is how a user stops it.
func (f Follower) Print(ctx context.Context, subscription *clients.Subscription, out *output.Writer, stderr io.Writer) error {
	defer subscription.Close()
	left := f.Count - 1 // a Count of 0 wraps round to an unreachable limit
	for events, err := range subscription.All(ctx) {
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case events.Reset:
			output.Warn(stderr, "the connection broke and could not be resumed exactly, so events may be missing")
		case events.Lost > 0:
			output.Warn(stderr, diag.Count(int64(events.Lost), "event")+" went by unread")
		}
		n := len(events.Sends)
		if events.Rows != nil {
			n = events.Rows.Len()
		}
		done := uint64(n) > left
		if done {
			n = int(left) + 1
		}
		left -= uint64(n)
		if err := f.print(out, events, n); err != nil || done {
			return err
		}
	}
	return nil
}

// print prints the first n events.
func (f Follower) print(out *output.Writer, events clients.Events, n int) error {
	// The writer keeps its first error for Flush.
	switch {
	case events.Rows == nil:
		for _, send := range events.Sends[:n] {
			_ = out.Send(send.Automaton, send.Time, send.Values)
		}
	case f.Timed:
		_ = out.Rows(withTimes(events.Rows.Slice(0, n)))
	default:
		_ = out.Rows(events.Rows.Slice(0, n))
	}
	return out.Flush()
}

// withTimes returns rows as select * shows them.
func withTimes(rows *tuple.Batch) *tuple.Batch {
	columns := append([]tuple.Column{{Name: "timestamp", Type: tuple.Tstamp}}, rows.Schema().Columns()...)
	for i := range columns {
		columns[i].Nullable = true // otherwise batches could differ in schema, and each get a header
	}
	timed := tuple.NewBatch(tuple.NewSchema(columns...))
	timed.Extend(rows.Len())
	for row := range rows.Len() {
		timed.Set(row, 0, tuple.TstampValue(rows.Time(row)))
		for column := range rows.Schema().Len() {
			timed.Set(row, 1+column, rows.Value(row, column))
		}
	}
	return timed
}

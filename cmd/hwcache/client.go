package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// asClient gives a command the server flags, and has it run with a connection.
func asClient(command *cobra.Command, run func(ctx context.Context, client *clients.Client, args []string) error) *cobra.Command {
	server := addServerFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		client, err := server.dial(command.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		if err := run(command.Context(), client, args); err != nil {
			if errors.As(err, new(usageError)) || errors.Is(err, errReported) {
				return err
			}
			report(command.ErrOrStderr(), err)
			return errReported
		}
		return nil
	}
	return command
}

// report prints an error. One that has a place in a file starts with it, for editors to follow.
func report(stderr io.Writer, err error) {
	switch placed, ok := errors.AsType[*clients.SourceError](err); {
	case ok:
		fmt.Fprintln(stderr, placed)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "hwcache: interrupted")
	default:
		fmt.Fprintln(stderr, "hwcache:", err)
	}
}

func printWarnings(stderr io.Writer, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintf(stderr, "hwcache: warning: %s\n", output.AppendPrintable(nil, warning))
	}
}

// A follower prints events as they come.
type follower struct {
	format output.Format
	count  uint64 // how many to stop after; 0 for no end
	timed  bool   // rows get their time as a first column
}

func (f *follower) addFlags(command *cobra.Command) {
	f.format = output.Table
	command.Flags().Var(&f.format, "format", "how to print results")
	command.Flags().Uint64VarP(&f.count, "count", "n", 0, "stop following after `N` rows or sends")
}

// follow returns nil when the source ends without a fault, and on an interrupt, which is how a user stops it.
func (f *follower) follow(ctx context.Context, subscription *clients.Subscription, out *output.Writer, stderr io.Writer) error {
	defer subscription.Close()
	left := f.count - 1 // from 0 this wraps round to more than can ever come
	for events, err := range subscription.All(ctx) {
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case events.Reset:
			printWarnings(stderr, "the connection broke and could not be resumed exactly, so events may be missing")
		case events.Lost > 0:
			printWarnings(stderr, diag.Count(int64(events.Lost), "event")+" went by unread")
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
func (f *follower) print(out *output.Writer, events clients.Events, n int) error {
	// The writer keeps its first error for Flush.
	switch {
	case events.Rows == nil:
		for _, send := range events.Sends[:n] {
			_ = out.Send(send.Automaton, send.Time, send.Values)
		}
	case f.timed:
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
		columns[i].Nullable = true // or else two runs of rows could differ, and each get a header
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

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

// pipeWait is how long rows from a slow pipe wait for more before they are sent.
const pipeWait = 100 * time.Millisecond

func newInsertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "insert [flags] TABLE FILE",
		Short: "Insert the rows of a CSV or JSON Lines file",
		Long: `Insert matches the file's columns to the table's by name, and makes the table from
the file if it is missing. A FILE may be gzipped, and - is standard input.

Rows go in order, and get the time of their arrival. If one is bad, insert stops
and says how many went in.`,
		Example: `  hwcache insert Trades trades.csv
  tail -f events.jsonl | hwcache insert UserEvents -`,
		Args: cobra.ExactArgs(2),
	}
	upsert := command.Flags().Bool("upsert", false, "in a persistent table, replace the rows that have the same keys")
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		file, err := openInput(command, args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		load := &loader{client: client, table: args[0], stderr: command.ErrOrStderr(), write: client.Insert}
		if *upsert {
			load.write = client.Upsert
		}
		return load.run(ctx, args[1], file)
	})
}

// A loader inserts a file. It has one batch on its way at a time, so that it always knows what went in.
type loader struct {
	client *clients.Client
	table  string
	stderr io.Writer
	write  func(context.Context, string, *tuple.Batch) (tuple.Time, error)

	inserted, doubtful int64
}

func (l *loader) run(ctx context.Context, name string, file io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches, ended := make(chan *tuple.Batch), make(chan error, 1)
	go func() { ended <- l.read(ctx, name, file, batches) }() // a read from a pipe cannot be cancelled
	for {
		var err error
		select {
		case rows := <-batches:
			err = l.insert(ctx, rows)
		case err = <-ended:
		case <-ctx.Done():
			err = context.Canceled
		}
		if err == io.EOF { //nolint:errorlint // a lost connection may wrap io.EOF
			fmt.Fprintf(l.stderr, "inserted %s into %s\n", diag.Count(l.inserted, "row"), l.table)
			return nil
		} else if err != nil {
			report(l.stderr, err)
			return errors.New(l.account())
		}
	}
}

// read sends the file's rows, and returns io.EOF after the last.
func (l *loader) read(ctx context.Context, name string, file io.Reader, batches chan<- *tuple.Batch) error {
	reader, err := rowfile.NewReader(name, file, rowfile.Options{Location: time.Local, MaxWait: pipeWait})
	if err != nil {
		return err
	}
	table, err := l.client.Table(ctx, l.table)
	missing := errors.As(err, new(*clients.Error))
	if missing {
		table.Name = l.table
		table.Schema, err = reader.Infer()
	}
	if err == nil {
		err = reader.Bind(table.Schema)
	}
	if err == nil && missing {
		if err = l.client.Create(ctx, table); err == nil {
			fmt.Fprintln(l.stderr, "created", table.Name, table.Schema)
		}
	}
	for err == nil {
		var rows *tuple.Batch
		if rows, err = reader.Next(); err == nil {
			select {
			case batches <- rows:
			case <-ctx.Done():
				return context.Canceled
			}
		}
	}
	printWarnings(l.stderr, reader.Warnings()...)
	if reader.Timed() {
		printWarnings(l.stderr, name+": the rows' own times are ignored; hwcache run keeps them")
	}
	return err
}

func (l *loader) insert(ctx context.Context, rows *tuple.Batch) error {
	// An interrupt waits for the answer, or the batch's fate would be unknown.
	_, err := l.write(context.WithoutCancel(ctx), l.table, rows)
	if err == nil {
		l.inserted += int64(rows.Len())
	} else if errors.Is(err, clients.ErrInterrupted) {
		l.doubtful = int64(rows.Len())
	}
	return err
}

// account says what went in before a failure.
func (l *loader) account() string {
	switch {
	case l.doubtful > 0:
		return fmt.Sprintf("%s went into %s; of the next %d, all did or none; no later one did", diag.Count(l.inserted, "row"), l.table, l.doubtful)
	case l.inserted > 0:
		return fmt.Sprintf("%s went into %s, from the start of the file, and no others", diag.Count(l.inserted, "row"), l.table)
	default:
		return "no rows went into " + l.table
	}
}

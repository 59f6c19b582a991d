// Package load inserts a CSV or JSON Lines file into a server, and accounts for every row.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

// pipeWait is how long rows from a slow pipe wait for more before they are sent.
const pipeWait = 100 * time.Millisecond

// Options says where rows go.
type Options struct {
	Table  string
	Upsert bool
	Stderr io.Writer // gets warnings, and the account of what went in
}

// File inserts the rows of a file, which messages call name. It makes the table if that is missing.
func File(ctx context.Context, client *clients.Client, name string, file io.Reader, options Options) error {
	l := &loader{client: client, table: options.Table, stderr: options.Stderr, write: client.Insert}
	if options.Upsert {
		l.write = client.Upsert
	}
	return l.run(ctx, name, file)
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
	batches, ended := make(chan rowfile.Rows), make(chan error, 1)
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
			output.Report(l.stderr, err)
			return errors.New(l.account())
		}
	}
}

// read sends the file's rows, and returns io.EOF after the last.
func (l *loader) read(ctx context.Context, name string, file io.Reader, batches chan<- rowfile.Rows) error {
	reader, err := rowfile.NewReader(name, file, rowfile.Options{Location: time.Local, MaxWait: pipeWait})
	if err != nil {
		return err
	}
	table, err := l.client.Table(ctx, l.table)
	missing := errors.Is(err, clients.ErrNotFound)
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
	if table.Persistent {
		reader.CountLines()
	}
	for err == nil {
		var rows rowfile.Rows
		if rows, err = reader.Next(); err == nil {
			select {
			case batches <- rows:
			case <-ctx.Done():
				return context.Canceled
			}
		}
	}
	output.Warn(l.stderr, reader.Warnings()...)
	if reader.Timed() {
		output.Warn(l.stderr, name+": the rows' own times are ignored; hwcache run keeps them")
	}
	return err
}

func (l *loader) insert(ctx context.Context, rows rowfile.Rows) error {
	inserted, err := rows.Insert(func(batch *tuple.Batch) error {
		// An interrupt waits for the answer, or the batch's fate would be unknown.
		_, err := l.write(context.WithoutCancel(ctx), l.table, batch)
		if errors.Is(err, clients.ErrInterrupted) {
			l.doubtful = int64(batch.Len())
		}
		return err
	}, clients.ErrDuplicateKey)
	l.inserted += int64(inserted)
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

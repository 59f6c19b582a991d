package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/hwcache/hwcache/tuple"
)

// ErrTooLarge matches the error of [ReadWhole] for a file that is over one of its limits.
var ErrTooLarge = errors.New("too large")

// ReadWhole returns all the rows in the body of a request as one batch, and the reader for its warnings. It refuses rows that take more
// than maxBytes of memory, and text that unpacks to more than textPerRowByte times that.
//
// A small compressed file can hold any number of rows. So all but the smallest batches are measured first, a
// piece at a time: a refusal then takes little memory, and an accepted batch is allocated once.
func ReadWhole(name string, file []byte, table tuple.Table, options Options, maxBytes int) (*tuple.Batch, *Reader, error) {
	schema := table.Schema
	options.MaxWait, options.maxTextBytes, options.isRequest = 0, textPerRowByte*int64(maxBytes), true
	open := func() (*Reader, error) {
		r, err := NewReader(name, bytes.NewReader(file), options)
		if err == nil {
			err = r.Bind(table)
		}
		return r, err
	}
	r, err := open()
	if err != nil {
		return nil, nil, err
	}
	rows := r.read(tuple.NewBatch(schema), maxBytes, min(unmeasuredBytes, maxBytes))
	count, size := rows.Len(), rows.Size()
	for piece := tuple.NewBatch(schema); r.err == nil && size <= maxBytes; piece.Reset() {
		r.read(piece, batchRows, batchBytes)
		count, size = count+piece.Len(), size+piece.Size()
	}
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return nil, nil, r.err
	case size > maxBytes:
		return nil, nil, fmt.Errorf("%s: %w: the first %d rows take %d bytes, and the limit is %d", name, ErrTooLarge, count, size, maxBytes)
	case count == rows.Len():
		return rows, r, nil
	}
	if r, err = open(); err != nil {
		return nil, nil, err
	}
	rows = tuple.NewBatch(schema)
	rows.Grow(count, size-cellBytes(count, schema))
	return r.read(rows, count+1, maxBytes), r, nil // it is the same text, so this ends as the first pass did
}

// cellBytes is the memory that rows take besides their text.
func cellBytes(rows int, schema *tuple.Schema) int { return 8 * rows * (1 + schema.Len()) }

// growLike gives an empty batch room for as many rows as the previous one has, and for an eighth more text.
func growLike(rows, previous *tuple.Batch) {
	text := previous.Size() - cellBytes(previous.Len(), previous.Schema())
	rows.Grow(previous.Len(), text+text/8)
}

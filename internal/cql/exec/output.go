package exec

import (
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// An Output gathers the rows of a result into chunks.
type Output struct {
	Time tuple.Time // of the rows to come

	c       *Context
	rows    *tuple.Batch
	emit    func(*tuple.Batch) error
	emitted bool
}

// NewOutput returns the output that gives emit each chunk, which is valid during the call.
func (c *Context) NewOutput(emit func(*tuple.Batch) error) *Output {
	return &Output{c: c, rows: tuple.NewBatch(c.query.Schema), emit: emit}
}

// Result returns the slots that make a row of the result.
func (c *Context) Result() expr.Slots { return expr.SetOf(c.query.Columns...) }

// Add takes the row in the frame.
func (o *Output) Add() error {
	query := o.c.query
	if text := o.c.textIn(query.Columns); text > o.c.maxRowBytes {
		return o.c.tooLong("a row of the result", text)
	}
	row := o.rows.Extend(1)
	o.rows.SetTime(row, o.Time)
	for column, slot := range query.Columns {
		o.rows.Set(row, column, o.c.Frame[slot])
	}
	if o.rows.Len() >= ChunkRows || o.rows.Size() >= chunkBytes {
		return o.Flush()
	}
	return nil
}

// Flush emits the rows that are waiting, if there are any.
func (o *Output) Flush() error {
	if o.rows.Len() == 0 {
		return nil
	}
	o.emitted = true
	defer o.rows.Reset()
	return o.emit(o.rows)
}

// Close flushes, and emits an empty chunk if there has been none, so that the reader learns the schema.
func (o *Output) Close() error {
	if err := o.Flush(); err != nil || o.emitted {
		return err
	}
	return o.emit(o.rows)
}

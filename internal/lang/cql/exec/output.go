package exec

import (
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// An Output gathers the rows of a result into chunks.
type Output struct {
	Time tuple.Time // of the rows to come

	c       *Context
	columns []int
	rows    *tuple.Batch
	emit    func(*tuple.Batch) error
	emitted bool

	// These are for AddColumns.
	picked *tuple.Batch
	texts  []int // the columns that are strings
}

// NewOutput returns the output that gives emit each chunk of a query's result, which is valid during the call.
func (c *Context) NewOutput(query *plan.Query, emit func(*tuple.Batch) error) *Output {
	return &Output{c: c, columns: query.Columns, rows: tuple.NewBatch(query.Schema), emit: emit}
}

// Result returns the slots that make a row of the result.
func (c *Context) Result() expr.Slots { return expr.SetOf(c.query.Columns...) }

// Add takes the row in the frame.
func (o *Output) Add() error {
	if err := o.c.appendRow(o.rows, o.Time, o.columns); err != nil {
		return err
	}
	if o.rows.Len() >= ChunkRows || o.rows.Size() >= chunkBytes {
		return o.Flush()
	}
	return nil
}

// AddColumns emits some rows of a batch, of which it takes the columns that [tuple.Batch.Project] would.
// Each keeps its time, unless that is before o.Time.
func (o *Output) AddColumns(rows *tuple.Batch, selected []int32, columns []int) (err error) {
	if o.picked == nil {
		o.picked = tuple.NewBatch(o.rows.Schema())
		for i, column := range o.rows.Schema().Columns() {
			if column.Type == tuple.String {
				o.texts = append(o.texts, i)
			}
		}
	}
	defer o.picked.Project(rows, nil, nil) // That lets go of the text.
	for err = o.Flush(); err == nil && len(selected) > 0; selected = selected[o.picked.Len():] {
		o.picked.Project(rows, selected, columns)
		fit, tooLong := o.rowsInChunk(o.picked)
		if fit == 0 {
			return tooLong
		} else if fit < len(selected) {
			o.picked.Project(rows, selected[:fit], columns)
		}
		for row := 0; row < fit && o.picked.Time(row) < o.Time; row++ {
			o.picked.SetTime(row, o.Time)
		}
		o.emitted, err = true, o.emit(o.picked)
	}
	return err
}

// rowsInChunk returns how many of the first rows make one chunk, and an error if the row after those is too long.
func (o *Output) rowsInChunk(rows *tuple.Batch) (fit int, err error) {
	_, stride := rows.Cells()
	for bytes := int64(0); fit < rows.Len() && bytes < chunkBytes; fit++ {
		var text int64
		for _, column := range o.texts {
			text += int64(len(rows.Text(fit, column)))
		}
		if text > o.c.maxRowBytes {
			return fit, o.c.tooLong("a row of the result", text)
		}
		bytes += text + 8*int64(stride)
	}
	return fit, nil
}

// appendRow adds some slots of the frame to a batch.
func (c *Context) appendRow(rows *tuple.Batch, t tuple.Time, slots []int) error {
	if text := c.textIn(slots); text > c.maxRowBytes {
		return c.tooLong("a row of the result", text)
	}
	row := rows.Extend(1)
	rows.SetTime(row, t)
	for column, slot := range slots {
		rows.Set(row, column, c.Frame[slot])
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

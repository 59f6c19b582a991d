package view

import (
	"cmp"
	"math"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A scan of a persistent table visits its rows in batches. The first is short, since a LIMIT may want no more.
const (
	firstBatchRows = 16
	batchRows      = 1024
	batchBytes     = 256 << 10
)

// Times says how to read the times of rows that were written before the clock stepped back.
type Times struct {
	Horizon tuple.Time // A row with a later time than this is from before the step.
	Stepped tuple.Time // It reads as having this time.
}

// A Persistent is rows of a persistent table.
type Persistent struct {
	schema *tuple.Schema
	step   Times
	times  keyed.Times

	frozen keyed.Frozen
	pages  accountant.Pin
	sought []keyed.Row  // stands in for frozen if only some keys are needed; in order of writing
	room   [1]keyed.Row // Most such queries want one row, and this spares them an allocation.
}

// Freeze returns all the rows of a table if keys is nil. Otherwise it copies
// the rows that have those keys. The caller holds the table's lock.
func Freeze(table *keyed.Table, keys []tuple.Value, step Times) *Persistent {
	p := &Persistent{schema: table.Schema(), step: step, times: table.Times(step.Horizon, step.Stepped)}
	if keys == nil {
		p.frozen, p.pages = table.Freeze(), table.Pin()
		return p
	}
	p.sought = p.room[:0]
	for _, key := range keys {
		if row, ok := table.Row(builtin.Key(key)); ok {
			row.Values = slices.Clone(row.Values)
			p.sought = append(p.sought, row)
		}
	}
	slices.SortFunc(p.sought, func(a, b keyed.Row) int { return cmp.Compare(a.Order, b.Order) })
	p.sought = slices.CompactFunc(p.sought, func(a, b keyed.Row) bool { return a.Order == b.Order })
	return p
}

func (p *Persistent) pin() accountant.Pin { return p.pages }
func (p *Persistent) discard()            { p.frozen.Discard() }

// A Reader gives the rows of a [Persistent] a batch at a time, from the earliest written to the latest.
type Reader struct {
	*Persistent
	span   cql.Span
	wanted []bool

	cursor keyed.Cursor
	rest   []keyed.Row // what is left of sought
	next   keyed.Row   // with the time that it reads as
	more   bool        // next is a row
}

// Reader returns a reader of all the rows.
func (p *Persistent) Reader() *Reader {
	r := p.read(cql.Everything(), nil)
	return &r
}

func (p *Persistent) read(span cql.Span, wanted []bool) Reader {
	r := Reader{Persistent: p, span: span, wanted: wanted, cursor: p.frozen.Forward(p.firstIn(span)), rest: p.sought}
	r.advance()
	return r
}

// More reports whether any rows are left.
func (r *Reader) More() bool { return r.more }

// Next returns a new batch with the next rows.
func (r *Reader) Next() *tuple.Batch {
	batch := tuple.NewBatch(r.schema)
	r.fill(batch, batchRows)
	return batch
}

func (r *Reader) fill(batch *tuple.Batch, rows int) {
	for ; r.more && batch.Len() < rows && batch.Size() < batchBytes; r.advance() {
		row := batch.Extend(1)
		batch.SetTime(row, r.next.Time)
		for column, value := range r.next.Values {
			if r.wanted == nil || column < len(r.wanted) && r.wanted[column] {
				batch.Set(row, column, value)
			}
		}
	}
}

// advance finds the next row that is in the span.
func (r *Reader) advance() {
	for {
		if len(r.rest) > 0 {
			r.next, r.more, r.rest = r.rest[0], true, r.rest[1:]
		} else if r.next, r.more = r.cursor.Next(); !r.more {
			return
		}
		if at := r.times.Of(r.next.Stamp); r.selects(&r.span, r.next.Time, at) {
			r.next.Time = at
			return
		}
	}
}

func (p *Persistent) scan(_ *View, span cql.Span, wanted []bool, visit func(columnar.Run) error) error {
	r, batch := p.read(span, wanted), tuple.NewBatch(p.schema)
	for rows := firstBatchRows; r.more; rows = min(4*rows, batchRows) {
		batch.Reset()
		r.fill(batch, rows)
		if err := visit(columnar.Rows{Batch: batch}); err != nil {
			return err
		}
	}
	return nil
}

// firstIn returns the order of the first row to read for a span. It goes back
// from the latest row, so that a short window of a large table costs little.
func (p *Persistent) firstIn(span cql.Span) uint64 {
	if span.From == 0 && span.Last == math.MaxInt64 {
		return 0
	}
	cursor := p.frozen.Backward()
	for left := span.Last; ; {
		row, ok := cursor.Next()
		if !ok {
			return 0
		}
		at := p.times.Of(row.Stamp)
		if left == 0 || at < span.From && !p.resumes(&span) {
			return row.Order + 1
		}
		if p.selects(&span, row.Time, at) {
			left--
		}
	}
}

// selects reports whether a span has a row that was written with one time, and reads as having another.
func (p *Persistent) selects(span *cql.Span, written, at tuple.Time) bool {
	return span.From <= at && at <= span.To || p.resumes(span) && (written >= span.From || at > p.step.Stepped)
}

// resumes reports whether a poller's last time is now in the future. It then goes on from the step.
func (p *Persistent) resumes(span *cql.Span) bool { return span.Poll && span.From > p.step.Horizon+1 }

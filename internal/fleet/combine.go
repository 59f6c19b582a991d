package fleet

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A combiner holds the partial results of one query until every partition has passed the end of their window.
type combiner struct {
	*splitQuery
	emit           func(*tuple.Batch) error
	emittedThrough tuple.Time // windows that end by this time were emitted before a restart
	released       tuple.Time // the last watermark
	running        *cql.Running
	err            error // what stopped it

	pieces  []piece // in order of time
	pushed  int     // how many of them are already combined, and are kept only for their cursors
	bytes   []int64 // the size of the uncombined pieces, by partition
	waiting int64   // the rows in the uncombined pieces
}

// A piece is some or all of one partition's rows for one window.
type piece struct {
	time      tuple.Time // the window's last instant
	rows      *tuple.Batch
	bytes     int64
	partition int
	after     cursor // reading from here delivers the piece again
}

func newCombiner(q *splitQuery, partitions int, emittedThrough tuple.Time, emit func(*tuple.Batch) error) *combiner {
	return &combiner{splitQuery: q, emit: emit, emittedThrough: emittedThrough, bytes: make([]int64, partitions)}
}

// hold returns how many of the rows are too late to hold, because their windows have been combined.
func (c *combiner) hold(partition int, after cursor, rows *tuple.Batch) (late int64) {
	if c.err == nil && rows.Schema().String() != c.Partial.Schema().String() {
		c.err = errors.New("a worker's partial results have other columns; all members need the same job")
	}
	for from, to := 0, 0; c.err == nil && from < rows.Len(); from = to {
		for to < rows.Len() && rows.Time(to) == rows.Time(from) {
			to++
		}
		if rows.Time(from) < c.released {
			late += int64(to - from)
			continue
		}
		p := piece{rows.Time(from), rows.Slice(from, to), int64(rows.Size()) * int64(to-from) / int64(rows.Len()), partition, after}
		// Ties go by partition, so that the result does not depend on which was read first.
		i, _ := slices.BinarySearchFunc(c.pieces[c.pushed:], p, func(held, p piece) int {
			return cmp.Or(cmp.Compare(held.time, p.time), cmp.Compare(held.partition, p.partition), -1)
		})
		c.pieces = slices.Insert(c.pieces, c.pushed+i, p)
		c.bytes[partition] += p.bytes
		c.waiting += int64(to - from)
	}
	return late
}

// release combines the windows that end by the watermark.
func (c *combiner) release(watermark tuple.Time) {
	c.released = watermark
	for ; c.err == nil && c.pushed < len(c.pieces) && c.pieces[c.pushed].time < watermark; c.pushed++ {
		p := &c.pieces[c.pushed]
		c.bytes[p.partition] -= p.bytes
		c.waiting -= int64(p.rows.Len())
		c.err, p.rows = c.push(p), nil
	}
	if c.err == nil && c.running != nil {
		c.err = c.running.Advance(watermark)
	}
	if c.err != nil {
		c.pieces, c.pushed = nil, 0
		clear(c.bytes)
	}
	// The last window is needed after a restart, for ISTREAM and DSTREAM to compare the next one with.
	old := 0
	for old < c.pushed && c.pieces[old].time.Add(c.Slide) < watermark {
		old++
	}
	c.pieces, c.pushed = slices.Delete(c.pieces, 0, old), c.pushed-old
}

func (c *combiner) push(p *piece) (err error) {
	if c.running == nil {
		if c.running, err = c.Combining.Start(cql.Start{Now: p.time, MaxGap: maxGap, Emit: c.deliver}); err != nil {
			return err
		}
	}
	if err := c.running.Advance(p.time); err != nil {
		return err
	}
	return c.running.Push(0, p.rows, 0, p.rows.Len())
}

// deliver converts rows to the columns of the named stream, and emits them.
func (c *combiner) deliver(rows *tuple.Batch) error {
	named := tuple.NewBatch(c.stream.Schema)
	for row := range rows.Len() {
		if rows.Time(row) < c.emittedThrough {
			continue
		}
		last := named.Extend(1)
		named.SetTime(last, rows.Time(row))
		for i, column := range c.kept {
			named.Set(last, i, rows.Value(row, column))
		}
	}
	return c.emit(named)
}

// holdBack moves each partition's cursor back to before the pieces that are still needed.
func (c *combiner) holdBack(cursors []cursor) {
	for _, p := range c.pieces {
		if p.after.Seq < cursors[p.partition].Seq {
			cursors[p.partition] = p.after
		}
	}
}

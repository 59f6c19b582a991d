// Package reorder puts the rows of a stream in order of time. A [Watermark] says how far
// the stream has got, and a [Buffer] holds the rows that are beyond that.
//
// Nothing here is safe for concurrent use, except a [View].
package reorder

import (
	"math"
	"math/bits"

	"github.com/hwcache/hwcache/tuple"
)

const (
	// A chunk is full at either limit.
	maxChunkRows   = 1024
	maxChunkBytes  = 128 << 10
	maxSpareChunks = 2

	never = tuple.Time(math.MaxUint64)
)

// A Buffer holds rows, and releases them in order of time. Those with equal times stay in order of arrival.
//
// It keeps the rows in a log, as they came. Most are no earlier than any before them, and so are in order
// already. Only the others, the stragglers, go through a queue. Releasing merges the two.
type Buffer struct {
	schema    *tuple.Schema
	log       []*tuple.Batch // in chunks
	summaries []summary      // one for each chunk
	viewed    int            // A view may be reading this many of the first chunks.
	first     uint32         // the number of log[0]
	latest    tuple.Time     // the greatest time in the log
	bytes     int64
	rows      int

	// Strings are interned here, so that only cells are copied a second time.
	words     tuple.Interner
	open      *tuple.Batch // the chunk that it fills
	inherited int          // the bytes of the words that this has from earlier ones

	// The next row in order is log[0]'s row next. Stragglers are released before the log
	// gets to them, since they are earlier than some row before them.
	next     int
	released tuple.Time // The rows up to this time are gone.

	stragglers queue
	due        []straggler    // scratch
	places     []tuple.Place  // scratch
	spare      []*tuple.Batch // chunks to use again
}

// A summary is what a buffer knows of a chunk.
type summary struct {
	end   tuple.Time // the greatest time in it or before it
	bytes int64      // without the words that it inherited
}

// NewBuffer returns an empty buffer.
func NewBuffer(schema *tuple.Schema) *Buffer { return &Buffer{schema: schema} }

// Rewrite lets edit change the cells of the rows, but not their times. It keeps no text that they no longer have.
func (b *Buffer) Rewrite(edit func(rows *tuple.Batch) bool) {
	b.words, b.open, b.inherited = tuple.Interner{}, nil, 0
	for i, rows := range b.log {
		rows = copyOf(rows) // A view may be reading the original.
		if edit(rows) {
			rows = copyOf(rows) // Editing a cell leaves its old text in the batch.
		}
		size := int64(rows.Size())
		b.log[i], b.bytes, b.summaries[i].bytes = rows, b.bytes+size-b.summaries[i].bytes, size
	}
}

func copyOf(rows *tuple.Batch) *tuple.Batch {
	copied := tuple.NewBatch(rows.Schema())
	mustFit(copied.AppendRows(rows, 0, rows.Len()))
	return copied
}

// SetSchema gives the buffer more columns at the end. The rows that it holds get them as they leave.
func (b *Buffer) SetSchema(schema *tuple.Schema) {
	b.schema, b.spare = schema, nil
}

// Len returns the number of rows held.
func (b *Buffer) Len() int { return b.rows }

// Bytes returns the memory that they take.
func (b *Buffer) Bytes() int64 { return b.bytes + b.stragglers.bytes() }

// TotalBytes adds to that the memory of the words that rows share, which releasing rows does not free.
func (b *Buffer) TotalBytes() int64 { return b.Bytes() + int64(b.inherited+b.words.Bytes()) }

// Add copies one row of src for each of times, starting at from, and gives it that time. src
// must have the buffer's column types. No time may be before one that has been given to Release.
func (b *Buffer) Add(src *tuple.Batch, from int, times []tuple.Time) {
	b.rows += len(times)
	for len(times) > 0 {
		b.makeRoom()
		first, size := b.open.Len(), b.open.Size()
		n, err := b.words.AppendRows(src, from, from+min(len(times), maxChunkRows-first), maxChunkBytes+b.inherited)
		mustFit(err)
		b.stamp(first, times[:n])
		last, grown := &b.summaries[len(b.log)-1], int64(b.open.Size()-size)
		last.end, last.bytes, b.bytes = b.latest, last.bytes+grown, b.bytes+grown
		from, times = from+n, times[n:]
	}
}

// stamp gives the open chunk's rows their times, from first on, and queues the stragglers among them.
func (b *Buffer) stamp(first int, times []tuple.Time) {
	var behind [maxChunkRows]uint16
	count, latest := uint(0), b.latest
	cells, stride := b.open.Cells()
	for i, t := range times {
		cells[(first+i)*stride] = uint64(t)
		// Nobody can predict which rows are stragglers, so this takes no branch on that.
		behind[count%maxChunkRows] = uint16(i)
		_, earlier := bits.Sub64(uint64(t), uint64(latest), 0)
		count, latest = count+uint(earlier), max(latest, t)
	}
	b.latest = latest
	for _, i := range behind[:count] {
		b.stragglers.push(straggler{times[i], b.first + uint32(len(b.log)-1), uint32(first) + uint32(i)})
	}
}

// makeRoom adds a chunk to the log, unless the last one takes more rows.
func (b *Buffer) makeRoom() {
	if len(b.log) > 0 && b.open != nil && b.open.Schema() == b.schema && b.open.Len() < maxChunkRows && b.words.Size() < maxChunkBytes+b.inherited {
		return
	}
	b.open = b.words.Next(b.schema, maxChunkBytes)
	b.inherited = b.open.Size()
	if n := len(b.spare); n > 0 {
		b.open.TakeCells(b.spare[n-1])
		b.spare[n-1], b.spare = nil, b.spare[:n-1]
	}
	b.log, b.summaries = append(b.log, b.open), append(b.summaries, summary{})
}

// Earliest returns a time that no row held is before, and that is after the last one given to Release.
func (b *Buffer) Earliest() tuple.Time {
	if b.rows == 0 {
		return never
	}
	return min(b.log[0].Time(b.next), b.stragglers.earliest())
}

// Step returns a time up to which Release has only about a chunk's rows to release.
func (b *Buffer) Step() tuple.Time {
	if b.rows == 0 {
		return never
	}
	return b.summaries[0].end
}

// Overflow returns the time to release up to for the buffer to fit in some bytes, or 0 if it fits.
func (b *Buffer) Overflow(bytes int64) (through tuple.Time) {
	for i, excess := 0, b.Bytes()-bytes; excess > 0 && i < len(b.log); i++ {
		through, excess = b.summaries[i].end, excess-b.summaries[i].bytes
	}
	return through
}

// An Emitter is given rows for [tuple.Batch.Gather], which are valid during the call.
type Emitter func(sources []*tuple.Batch, places []tuple.Place)

// Release removes the rows up to a time, and passes them to emit in order, some at a time.
func (b *Buffer) Release(through tuple.Time, emit Emitter) {
	for b.rows > 0 && b.Earliest() <= through {
		b.merge(min(through, b.Step()), emit)
	}
}

// merge is Release for a few rows, which stay in the processor's cache meanwhile.
func (b *Buffer) merge(through tuple.Time, emit Emitter) {
	b.due = b.stragglers.pop(through, b.due[:0])
	due, places := b.due, b.places[:0]
	for _, s := range due {
		places = append(places, b.placeOf(s))
	}
	tuple.Prefetch(b.log, places) // They lie all over the log.
	places = places[:0]
	at, row, last := 0, b.next, tuple.Time(0)
log:
	for ; at < len(b.log); at, row = at+1, 0 {
		for rows := b.log[at]; row < rows.Len(); row++ {
			t := rows.Time(row)
			if t < last { // It is a straggler.
				continue
			}
			if t > through {
				break log
			}
			for ; len(due) > 0 && due[0].time < t; due = due[1:] {
				places = append(places, b.placeOf(due[0]))
			}
			places, last = append(places, tuple.Place{Batch: uint32(at), Row: uint32(row)}), t
		}
	}
	for _, s := range due {
		places = append(places, b.placeOf(s))
	}
	if len(places) > 0 {
		emit(b.log, places)
	}
	b.rows, b.next, b.released, b.places = b.rows-len(places), row, through, places
	b.trim(at)
}

func (b *Buffer) placeOf(s straggler) tuple.Place {
	return tuple.Place{Batch: s.chunk - b.first, Row: s.row}
}

// trim drops the first n chunks of the log, and keeps some for new rows if no view has seen them.
func (b *Buffer) trim(n int) {
	for i, rows := range b.log[:n] {
		b.bytes -= b.summaries[i].bytes
		if i >= b.viewed && len(b.spare) < maxSpareChunks {
			spare := tuple.NewBatch(b.schema) // It keeps no text in memory.
			spare.TakeCells(rows)
			b.spare = append(b.spare, spare)
		}
	}
	clear(b.log[:n])
	b.log, b.summaries, b.first, b.viewed = b.log[n:], b.summaries[n:], b.first+uint32(n), max(b.viewed-n, 0)
	if cap(b.places) > 4*maxChunkRows {
		b.due, b.places = nil, nil
	}
}

func mustFit(err error) {
	if err != nil {
		panic(err) // The column types are the same.
	}
}

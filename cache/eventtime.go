package cache

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/reorder"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// keptTimes is the most rows of one write whose scratch memory a sorter keeps for the next.
const keptTimes = 16 << 10

// A sorter is the [schedule.Sorter] of a stream with a TIME column. Every write to the stream goes through
// it. It holds a row until the watermark has passed it, and turns away those that come too late or too early.
type sorter struct {
	catalog  *catalog
	table    *table
	column   int          // the TIME column, or -1 for the rows' own times
	lateness atomic.Int64 // a copy of the watermark's, which can be read without a lock

	// Guarded by the commit lock.
	watermark reorder.Watermark
	held      *reorder.Buffer
	origin    schedule.Origin   // of the last write
	lineage   *schedule.Lineage // of the last row that came from a cycle
	unsorted  bool              // In a replay, it has had rows that were not promised to be in order.
	closed    bool              // The replay has no more rows.
	times     []tuple.Time      // scratch
	lateRows
}

// newSorter needs the commit lock.
func (c *catalog) newSorter(t *table) *sorter {
	s := &sorter{catalog: c, table: t, held: reorder.NewBuffer(t.Schema())}
	s.column, _ = t.TimeColumn()
	s.watermark.SetLateness(t.Lateness, 0)
	s.lateness.Store(int64(t.Lateness))
	t.topic.SetSorter(s)
	c.timed = append(slices.Clip(c.timed), t)
	return s
}

// withLateness returns the table's definition with the lateness that it has now, which ALTER can change.
func (t *table) withLateness() tuple.Table {
	definition := t.Definition()
	if t.sorter != nil {
		definition.Lateness = t.sorter.Lateness()
	}
	return definition
}

// retentionClock returns the time from which the stream's archive counts back. Under event time
// that is the stream's own, so that last year's rows do not expire as they are inserted.
func (t *table) retentionClock() tuple.Time {
	if !t.topic.HasEventTime() {
		return t.scheduler.Now()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.scheduler.Read().Now
	if t.progress != nil {
		return min(now, t.progress.emitted.time)
	}
	return min(now, t.topic.Watermark(now))
}

// timeOf returns the time that a row has brought, or 0 if it has none.
func (s *sorter) timeOf(rows *tuple.Batch, row int) tuple.Time {
	if s.column < 0 {
		return rows.Time(row)
	}
	return max(rows.Tstamp(row, s.column), 1) // Zero means no time, so the first instant of 1970 reads as just after it.
}

// insertTimed is the rest of [writer.insert] for a stream with a TIME column. It returns the time of the last row.
func (w *writer) insertTimed(ctx context.Context, rows *tuple.Batch) (last tuple.Time, err error) {
	t, s := w.table, w.table.sorter
	var first tuple.Time
	if t.scheduler.Simulated() {
		if w.sorted {
			if timed, ok := s.passThrough(rows); ok {
				return t.scheduler.Insert(ctx, sortedWriter{w}, timed)
			}
		}
		first = s.earliestOf(rows)
	}
	err = t.scheduler.Hold(ctx, first, func() (tuple.Time, error) {
		t.mu.Lock()
		defer t.unlockAndPack()
		if err := w.awaitRoom(ctx); err != nil {
			return 0, err
		}
		lateBefore := s.lateCount
		t.offer(rows, 0, rows.Len(), &write{Origin: schedule.Origin{Overwrites: !w.waits()}})
		if w.late != nil {
			*w.late += s.lateCount - lateBefore
		}
		now := t.scheduler.Read().Now
		if w.sorted {
			s.watermark.Raise(s.watermark.Greatest())
			t.topic.Sorted()
		}
		last = cmp.Or(s.timeOf(rows, rows.Len()-1), now)
		watermark := s.watermark.At(now)
		if s.unsorted { // The clock of the replay is about to move there, and that is no idle time.
			s.watermark.Rebase(now, max(now, watermark))
		}
		return watermark, nil
	})
	return last, err
}

func (s *sorter) earliestOf(rows *tuple.Batch) (earliest tuple.Time) {
	for row := range rows.Len() {
		if t := s.timeOf(rows, row); t != 0 && (earliest == 0 || t < earliest) {
			earliest = t
		}
	}
	return earliest
}

// passThrough returns rows with their times, if they are in order and can be committed as they are.
func (s *sorter) passThrough(rows *tuple.Batch) (timed *tuple.Batch, ok bool) {
	t := s.table
	t.mu.Lock()
	last, unsorted := max(t.last, s.watermark.Greatest(), 1), s.unsorted
	t.mu.Unlock()
	if unsorted {
		return nil, false
	}
	stamped := true
	for row := range rows.Len() {
		at := s.timeOf(rows, row)
		if at < last {
			return nil, false
		}
		last, stamped = at, stamped && at == rows.Time(row)
	}
	if stamped {
		return rows, true
	}
	timed = tuple.NewBatch(rows.Schema())
	if timed.AppendRows(rows, 0, rows.Len()) != nil {
		return nil, false
	}
	for row := range timed.Len() {
		timed.SetTime(row, s.timeOf(rows, row))
	}
	return timed, true
}

// A sortedWriter is the [schedule.Destination] for the rows that a replay need not hold back.
type sortedWriter struct{ *writer }

func (w sortedWriter) Put(ctx context.Context, rows *tuple.Batch) (tuple.Time, error) {
	t, s := w.table, w.table.sorter
	t.mu.Lock()
	defer t.unlockAndPack()
	if err := w.awaitRoom(ctx); err != nil {
		return 0, err
	}
	if s.unsorted || rows.Time(0) < t.last { // Another writer has come between.
		s.add(rows, 0, rows.Len(), schedule.Origin{})
		return rows.Time(rows.Len() - 1), nil
	}
	s.catalog.sortedInput = true
	t.commitAll(rows, &write{Stamps: schedule.Stamps{Sorted: true}})
	s.watermark.Arrive(t.last, t.last)
	s.watermark.Raise(t.last)
	return t.last, nil
}

// The rest of this file needs the commit lock.

// add takes the rows of src from up to to. All are judged by the watermark from before the first.
func (s *sorter) add(src *tuple.Batch, from, to int, origin schedule.Origin) {
	scheduler := s.table.scheduler
	now := scheduler.Read().Now
	wall := now
	s.unsorted = scheduler.Simulated()
	if s.unsorted {
		wall = tuple.TimeOf(s.catalog.wall.Now())
	}
	floor, ceiling := s.watermark.At(now), wall.Add(s.Lateness()+schedule.MaxClockSkew)

	times := slices.Grow(s.times[:0], to-from)[:to-from]
	least, greatest := s.readTimes(src, from, times, now)
	if floor <= least && greatest <= ceiling {
		s.held.Add(src, from, times)
	} else {
		greatest = s.divide(src, from, times, floor, ceiling, origin)
	}
	if cap(times) <= keptTimes {
		s.times = times
	}

	s.watermark.Arrive(greatest, now)
	s.origin = schedule.Origin{Overwrites: origin.Overwrites, Cause: origin.Cause}
	if origin.Lineages != nil {
		s.lineage = origin.Lineages[to-1]
	}
	s.fit()
	s.table.topic.Sorted()
	s.origin = schedule.Origin{} // What the clock releases later has no writer.
}

// readTimes fills times with those of the rows from one on, and returns the least and the greatest.
func (s *sorter) readTimes(src *tuple.Batch, from int, times []tuple.Time, now tuple.Time) (least, greatest tuple.Time) {
	least = schedule.Never
	if column := s.column; column >= 0 {
		for i := range times {
			t := max(src.Tstamp(from+i, column), 1)
			times[i], least, greatest = t, min(least, t), max(greatest, t)
		}
		return least, greatest
	}
	for i := range times {
		t := src.Time(from + i)
		if t == 0 {
			t = s.arrivalTime(now, greatest)
		}
		times[i], least, greatest = t, min(least, t), max(greatest, t)
	}
	return least, greatest
}

// arrivalTime returns the time for a row that has none. A replay has no better clock than the rows before it.
func (s *sorter) arrivalTime(now, greatest tuple.Time) tuple.Time {
	if s.unsorted {
		return max(now, greatest, s.watermark.Greatest())
	}
	return now
}

// divide holds the rows whose times are from floor to ceiling, and sends the
// others to the late stream. It returns the greatest time that is not too early.
func (s *sorter) divide(src *tuple.Batch, from int, times []tuple.Time, floor, ceiling tuple.Time, origin schedule.Origin) (greatest tuple.Time) {
	late, run := tuple.NewBatch(s.late.Schema()), 0
	for i, t := range times {
		if t <= ceiling {
			greatest = max(greatest, t)
		}
		if t < floor || t > ceiling {
			s.held.Add(src, from+run, times[run:i])
			s.noteLate(late, src, from+i, t)
			run = i + 1
		}
	}
	s.held.Add(src, from+run, times[run:])
	if origin.Lineages != nil {
		origin.Lineages = slices.Repeat(origin.Lineages[from:from+1], late.Len())
	}
	s.late.offer(late, 0, late.Len(), &write{s.table.scheduler.InsertStamps(late.Len()), origin})
	return greatest
}

// fit charges for the rows that are held. If they take too much, it moves the watermark on before its time.
func (s *sorter) fit() {
	t := s.table
	level := t.ring.SetBeside(s.held.TotalBytes())
	limit := max(min(max(t.ring.Capacity(), s.catalog.streamBytes), level), minHeldBytes)
	if s.held.Bytes() <= limit {
		return
	}
	// The rows that are due anyway are the oldest, so this may move nothing.
	if through := s.held.Overflow(limit); through > s.watermark.At(t.scheduler.Read().Now) {
		s.watermark.Raise(through)
		s.crowded = limit
	}
}

func (s *sorter) setLateness(lateness time.Duration) {
	s.watermark.SetLateness(lateness, s.table.scheduler.Read().Now)
	s.lateness.Store(int64(lateness))
	s.table.topic.Sorted()
}

func (s *sorter) describe(status *TableStatus) {
	status.Late, status.Held = s.lateCount, int64(s.held.Len())
	status.Inserted += status.Held
	if watermark := s.watermark.At(s.table.scheduler.Read().Now); watermark != 0 {
		status.Watermark = watermark.UTC()
	}
}

// The methods below implement [schedule.Sorter].

func (s *sorter) Watermark(now tuple.Time) tuple.Time {
	switch {
	case s.closed:
		return now
	case s.unsorted || !s.catalog.sortedInput:
		return s.watermark.At(now)
	case s.watermark.Greatest() == 0: // Its first rows may be ones that an automaton publishes.
		return max(now.Add(-s.Lateness()), 1)
	default:
		return now
	}
}

func (s *sorter) When(t tuple.Time) tuple.Time { return s.watermark.When(t) }
func (s *sorter) Lateness() time.Duration      { return time.Duration(s.lateness.Load()) }
func (s *sorter) Earliest() tuple.Time         { return s.held.Earliest() }
func (s *sorter) Step() tuple.Time             { return s.held.Step() }

func (s *sorter) Release(through tuple.Time) {
	if s.held.Earliest() > through {
		return
	}
	s.held.Release(through, func(sources []*tuple.Batch, places []tuple.Place) {
		origin := s.origin
		if s.lineage != nil { // A cycle through the stream must still be able to run away only so far.
			origin.Lineages = slices.Repeat([]*schedule.Lineage{s.lineage}, len(places))
		}
		s.table.commitGathered(sources, places, &origin)
	})
	s.lineage = nil
	s.table.ring.SetBeside(s.held.TotalBytes())
}

func (s *sorter) Close() tuple.Time {
	s.closed = true
	return s.watermark.Greatest()
}

package cache

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

const archiveKind = "archive"

// An archiver copies a stream's rows to disk, in chunks that each hold a [cells.Run].
// It is a worker, so writers that can wait for it do.
type archiver struct {
	worker   *worker
	table    *table
	name     string // of the stream on disk
	disk     *store.Archive
	base     int64 // added to a row's number in the ring, it gives its number in the archive
	maxBytes int64

	// Counts of rows, which can be read while the disk is busy.
	rows   atomic.Int64 // on disk
	lost   atomic.Int64 // that the disk did not take in time
	untold atomic.Int64 // of those, not yet logged

	mu        sync.Mutex // taken just before Cache.mu
	retention time.Duration
	suspended bool // it leaves the disk alone
	extent    store.Extent

	unsaved []store.Chunk
	growing *cells.Run // the data of the last of those
	bytes   int        // in all of them
	untried int        // of those, added since the last attempt to save

	next     int64    // the number of the row that it expects; 0 before the first
	lastTime uint64   // of the row before that
	missing  timeSpan // covers the rows that have gone before their time, since the start
}

// A timeSpan includes both its ends. The zero one is empty.
type timeSpan struct{ from, to tuple.Time }

func (s *timeSpan) cover(from, to uint64) {
	if *s == (timeSpan{}) {
		s.from = tuple.Time(from)
	}
	s.from, s.to = min(s.from, tuple.Time(from)), max(s.to, tuple.Time(to))
}

func (a *archiver) handle(work []delivery) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var values []tuple.Value
	for i := range work {
		d := &work[i]
		rows := d.batch()
		for row := int(d.from); row < int(d.to); row++ {
			values = rows.Values(row, values[:0])
			a.add(a.base+int64(d.seq)+int64(row), rows.Time(row), values)
		}
		a.worker.handled.Add(int64(d.to - d.from))
		// No row is let go unless the disk has just refused it.
		if a.untried >= archiveFlushBytes || a.bytes > maxUnarchivedBytes {
			if a.save() != nil || a.noteOutcome(a.trim()) != nil {
				a.discardOldest()
			}
		}
	}
	return nil
}

func (a *archiver) add(number int64, at tuple.Time, values []tuple.Value) {
	overwritten := a.next != 0 && number != a.next // by live capture, which does not wait
	if overwritten {
		a.missing.cover(a.lastTime, uint64(at))
	}
	if len(a.unsaved) == 0 || overwritten || len(a.growing.Bytes()) >= archiveChunkBytes {
		a.unsaved = append(a.unsaved, store.Chunk{Stream: a.name, First: number, Earliest: math.MaxUint64})
		a.growing = cells.NewRun(a.table.Schema)
	}
	a.growing.Add(at, values)
	c := &a.unsaved[len(a.unsaved)-1]
	added := len(a.growing.Bytes()) - len(c.Data)
	c.Data, c.Count = a.growing.Bytes(), c.Count+1
	c.Earliest, c.Latest = min(c.Earliest, uint64(at)), max(c.Latest, uint64(at))
	a.next, a.lastTime = number+1, uint64(at)
	a.bytes, a.untried = a.bytes+added, a.untried+added
}

// maintain saves the rows that wait, and deletes those that are too old or too many.
func (a *archiver) maintain() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.suspended {
		return nil
	}
	deletion := a.expire() // first, since it makes room
	if err := a.save(); err != nil {
		var rows int64
		for _, c := range a.unsaved {
			rows += c.Count
		}
		return fmt.Errorf("the archive of %s lacks %s: %w", a.table.Name, diag.Count(int(rows), "row"), err)
	}
	return a.noteOutcome(cmp.Or(deletion, a.trim()))
}

// save writes a few chunks at a time, so that it uses what room there is. It needs a.mu.
func (a *archiver) save() error {
	a.untried = 0
	for len(a.unsaved) > 0 && !a.suspended {
		n, bytes := 0, 0
		for ; n < len(a.unsaved) && bytes <= archiveFlushBytes; n++ {
			bytes += len(a.unsaved[n].Data)
		}
		if err := a.noteOutcome(a.disk.Add(a.unsaved[:n])); err != nil {
			return err
		}
		for _, c := range a.unsaved[:n] {
			a.rows.Add(c.Count)
			a.extent.Expires = min(a.extent.Expires, c.Latest)
		}
		a.extent.Bytes, a.bytes = a.extent.Bytes+int64(bytes), a.bytes-bytes
		a.unsaved = slices.Delete(a.unsaved, 0, n)
	}
	return nil
}

func (a *archiver) noteOutcome(err error) error { return a.worker.cache.noteStorage(a, err) }

// discardOldest bounds the memory that waits for a disk that fails.
func (a *archiver) discardOldest() {
	for a.bytes > maxUnarchivedBytes {
		oldest := a.unsaved[0]
		a.lost.Add(oldest.Count)
		a.untold.Add(oldest.Count)
		a.bytes -= len(oldest.Data)
		a.missing.cover(oldest.Earliest, oldest.Latest)
		a.unsaved = slices.Delete(a.unsaved, 0, 1)
	}
}

// horizon is the time before which rows are past the retention. It needs a.mu.
func (a *archiver) horizon() tuple.Time { return a.worker.cache.Now().Add(-a.retention) }

// expire deletes rows in bulk, once the oldest are well past the retention. Queries skip them meanwhile.
func (a *archiver) expire() error {
	horizon := a.horizon()
	if tuple.Time(a.extent.Expires) >= horizon.Add(-a.retention/16) {
		return nil
	}
	return a.measureAfter(a.disk.Expire(a.name, uint64(horizon)-1))
}

// trim deletes the oldest sixteenth of an archive that is too large.
func (a *archiver) trim() error {
	if a.extent.Bytes <= a.maxBytes {
		return nil
	}
	latest, err := a.disk.Trim(a.name, a.maxBytes-a.maxBytes/16)
	a.missing.cover(0, latest)
	return a.measureAfter(err)
}

func (a *archiver) suspend(suspended bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.suspended = suspended
}

// clear deletes all the rows.
func (a *archiver) clear() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.measureAfter(a.disk.Clear(a.name)); err != nil {
		return a.worker.cache.storageFailure(err)
	}
	a.unsaved, a.bytes = nil, 0
	a.missing.cover(0, uint64(a.worker.cache.Now()))
	return nil
}

// measureAfter brings the extent up to date after a deletion, which may have failed half way.
func (a *archiver) measureAfter(deletion error) error {
	extent, err := a.disk.Extent(a.name)
	if err == nil {
		a.extent = extent
		a.rows.Store(extent.Rows)
	}
	return cmp.Or(deletion, err)
}

// Package archive copies a stream's rows to disk, and reads them back for queries.
//
// An [Archiver] is given the stream's rows in order. It gathers them into chunks, each of which
// holds a [cells.Run], and saves those when enough have come or when it is asked to. It keeps to these rules:
//
//   - A row's number in the archive is its number in the ring plus a base, so numbers grow across
//     restarts, and a query can tell where the archive ends and the ring begins.
//   - A scan sees the chunks that are not yet saved, and writes nothing, so it works on a full disk.
//   - A row is dropped unsaved only when the disk has just refused it and too many others wait. It is counted.
//   - A scan warns if rows that it might have wanted have gone before their time.
//
// It starts no goroutine. An Archiver is safe for concurrent use.
package archive

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const (
	chunkBytes = 256 << 10
	flushBytes = 2 << 20 // This much is saved at once, without waiting for Maintain.
	// Limit in bytes: Rows that wait for an archive while the disk is full or failing. The oldest are lost, and counted as `unarchived`.
	maxUnsavedBytes = 16 << 20
)

// An Env is all that an archiver needs from a cache.
type Env struct {
	Table tuple.Table
	Key   string // what the stream is stored under
	File  *store.Archive
	Dir   string // the file's folder, for errors; empty if the file is temporary
	Now   func() tuple.Time
}

// Limits say which rows an archive keeps. The oldest go first.
type Limits struct {
	Retention time.Duration
	MaxBytes  int64
}

// An Archiver keeps the archive of one stream.
type Archiver struct {
	env  Env
	base int64 // A row's number in the ring, plus this, is its number in the archive.

	// These can be read while the disk is busy.
	saved   atomic.Int64             // rows on disk
	lost    atomic.Int64             // rows that the disk did not take in time
	failure atomic.Pointer[error]    // the outcome of the last write
	missing atomic.Pointer[timeSpan] // covers the rows that have gone before their time

	mu        sync.Mutex
	limits    Limits
	suspended bool // It leaves the disk alone.
	extent    store.Extent
	unsaved   buffer
}

// A timeSpan includes both its ends. The zero one is empty.
type timeSpan struct{ from, to tuple.Time }

// noteMissing widens a.missing to cover a span. The caller holds a.mu.
func (a *Archiver) noteMissing(from, to uint64) {
	span, old := timeSpan{tuple.Time(from), tuple.Time(to)}, *a.missing.Load()
	if span == (timeSpan{}) {
		return
	}
	if old != (timeSpan{}) {
		span = timeSpan{min(old.from, span.from), max(old.to, span.to)}
	}
	a.missing.Store(&span)
}

// A buffer is the chunks that wait to be saved.
type buffer struct {
	chunks   []store.Chunk
	last     *cells.Run // the data of the last chunk, which is still growing; nil to start another
	bytes    int
	newBytes int // those added since the last attempt to save

	next     int64  // the number of the row that should come next, or 0 before the first
	lastTime uint64 // the time of the row before that one
}

// Open returns an archiver that adds to what the file holds of a stream.
func Open(env Env, limits Limits) (*Archiver, error) {
	extent, err := env.File.Extent(env.Key)
	if err != nil {
		return nil, fmt.Errorf("read the archive: %w", err)
	}
	a := &Archiver{env: env, base: extent.Next, limits: limits, extent: extent}
	a.saved.Store(extent.Rows)
	a.missing.Store(new(timeSpan))
	return a, nil
}

// SetLimits changes the limits, and returns the old ones.
func (a *Archiver) SetLimits(limits Limits) (old Limits) {
	a.mu.Lock()
	defer a.mu.Unlock()
	old, a.limits = a.limits, limits
	return old
}

// SetSchema follows a change to the stream's columns. It must come before any row that has the new ones.
func (a *Archiver) SetSchema(schema *tuple.Schema) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.env.Table.Schema, a.unsaved.last = schema, nil
}

// Counts returns how many rows are on disk, and how many the disk did not take in time.
func (a *Archiver) Counts() (saved, lost int64) { return a.saved.Load(), a.lost.Load() }

// Missing returns the span of the rows that have gone before their time, which is
// from 0 to 0 if there are none. If closing is set, the rows that are not yet saved count too.
func (a *Archiver) Missing(closing bool) (from, to tuple.Time) {
	if closing {
		a.mu.Lock()
		for _, chunk := range a.unsaved.chunks {
			a.noteMissing(chunk.Earliest, chunk.Latest)
		}
		a.mu.Unlock()
	}
	span := a.missing.Load()
	return span.from, span.to
}

// NoteMissing takes up a span that Missing gave before a restart.
func (a *Archiver) NoteMissing(from, to tuple.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noteMissing(uint64(from), uint64(to))
}

// Err returns why the last write failed, or nil if it did not.
func (a *Archiver) Err() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Append adds the rows from up to to of a batch, whose first row has the number seq in the ring.
// cut is their [store.Chunk.Cut].
func (a *Archiver) Append(seq uint64, rows *tuple.Batch, from, to int, cut int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if schema := a.env.Table.Schema; rows.Schema().Len() != schema.Len() {
		rows = rows.WithSchema(schema)
	}
	var room [16]tuple.Value
	values := room[:0]
	for row := from; row < to; row++ {
		values = rows.Values(row, values[:0])
		a.add(a.base+int64(seq)+int64(row), rows.Time(row), values, cut)
	}
	if a.unsaved.newBytes >= flushBytes || a.unsaved.bytes > maxUnsavedBytes {
		if a.save() != nil || a.noteOutcome(a.trim()) != nil {
			a.discardOldest()
		}
	}
}

func (a *Archiver) add(number int64, at tuple.Time, values []tuple.Value, cut int64) {
	b := &a.unsaved
	// Live capture does not wait for the archiver, and so may have overwritten the rows before this one.
	gap := b.next != 0 && number != b.next
	if gap {
		a.noteMissing(b.lastTime, uint64(at))
	}
	if len(b.chunks) == 0 || b.last == nil || gap || len(b.last.Bytes()) >= chunkBytes || b.chunks[len(b.chunks)-1].Cut != cut {
		b.chunks = append(b.chunks, store.Chunk{Stream: a.env.Key, First: number, Earliest: math.MaxUint64, Cut: cut})
		b.last = cells.NewRun(a.env.Table.Schema)
	}
	b.last.Add(at, values)
	chunk := &b.chunks[len(b.chunks)-1]
	added := len(b.last.Bytes()) - len(chunk.Data)
	chunk.Data, chunk.Count = b.last.Bytes(), chunk.Count+1
	chunk.Earliest, chunk.Latest = min(chunk.Earliest, uint64(at)), max(chunk.Latest, uint64(at))
	b.next, b.lastTime = number+1, uint64(at)
	b.bytes, b.newBytes = b.bytes+added, b.newBytes+added
}

// Maintain saves the rows that wait, and deletes those that are past the limits.
func (a *Archiver) Maintain() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.suspended {
		return nil
	}
	expiry := a.expire() // This comes first, because it makes room.
	if err := a.save(); err != nil {
		var rows int64
		for _, chunk := range a.unsaved.chunks {
			rows += chunk.Count
		}
		return fmt.Errorf("the archive of %s lacks %s: %w", a.env.Table.Name, diag.Count(int(rows), "row"), err)
	}
	return a.noteOutcome(cmp.Or(expiry, a.trim()))
}

// Save writes the rows that wait. If it fails, [Archiver.Err] says why, and they go on waiting.
func (a *Archiver) Save() {
	a.mu.Lock()
	defer a.mu.Unlock()
	_ = a.save()
}

// SetSuspended stops or resumes saving. Once it has stopped it, no write is under way.
func (a *Archiver) SetSuspended(suspended bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.suspended = suspended
}

// Clear deletes all the rows, saved or not.
func (a *Archiver) Clear() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.measureAfter(a.env.File.Clear(a.env.Key)); err != nil {
		return errs.Storage(a.env.Dir, err)
	}
	a.unsaved.chunks, a.unsaved.bytes = nil, 0
	a.noteMissing(0, uint64(a.env.Now()))
	return nil
}

// The methods below need a.mu.

// save writes a few chunks at a time, so that it uses whatever room the disk has.
func (a *Archiver) save() error {
	b := &a.unsaved
	b.newBytes = 0
	for len(b.chunks) > 0 && !a.suspended {
		n, bytes := 0, 0
		for ; n < len(b.chunks) && bytes <= flushBytes; n++ {
			bytes += len(b.chunks[n].Data)
		}
		if err := a.noteOutcome(a.env.File.Add(b.chunks[:n])); err != nil {
			return err
		}
		for _, chunk := range b.chunks[:n] {
			a.saved.Add(chunk.Count)
			a.extent.Expires = min(a.extent.Expires, chunk.Latest)
		}
		a.extent.Bytes += int64(bytes)
		b.chunks, b.bytes = slices.Delete(b.chunks, 0, n), b.bytes-bytes
	}
	return nil
}

// noteOutcome keeps the outcome of a write for Err, and returns it wrapped.
func (a *Archiver) noteOutcome(err error) error {
	err = errs.Storage(a.env.Dir, err)
	a.failure.Store(&err)
	return err
}

// discardOldest bounds the memory that waits for a failing disk.
func (a *Archiver) discardOldest() {
	for b := &a.unsaved; b.bytes > maxUnsavedBytes; {
		oldest := b.chunks[0]
		a.lost.Add(oldest.Count)
		a.noteMissing(oldest.Earliest, oldest.Latest)
		b.chunks, b.bytes = slices.Delete(b.chunks, 0, 1), b.bytes-len(oldest.Data)
	}
}

// horizon returns the time before which rows are past the retention.
func (a *Archiver) horizon() tuple.Time { return a.env.Now().Add(-a.limits.Retention) }

// expire deletes rows in bulk, once the oldest are well past the retention. Until then, scans skip them.
func (a *Archiver) expire() error {
	horizon := a.horizon()
	if tuple.Time(a.extent.Expires) >= horizon.Add(-a.limits.Retention/16) {
		return nil
	}
	return a.measureAfter(a.env.File.Expire(a.env.Key, uint64(horizon)-1))
}

// trim deletes the oldest sixteenth of an archive that is too large.
func (a *Archiver) trim() error {
	maxBytes := a.limits.MaxBytes
	if a.extent.Bytes <= maxBytes {
		return nil
	}
	latest, err := a.env.File.Trim(a.env.Key, maxBytes-maxBytes/16)
	a.noteMissing(0, latest)
	return a.measureAfter(err)
}

// measureAfter brings the extent up to date after a deletion, which may have failed half way.
func (a *Archiver) measureAfter(deletion error) error {
	extent, err := a.env.File.Extent(a.env.Key)
	if err == nil {
		a.extent = extent
		a.saved.Store(extent.Rows)
	}
	return cmp.Or(deletion, err)
}

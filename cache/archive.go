package cache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

const archiveKind = "archive"

// An archiver copies a stream's rows to disk. It is a worker, so writers that can wait for it do.
//
// In a chunk each row is its time, as a signed varint from the row before, and
// then the length and the bytes of its cells.
type archiver struct {
	worker *worker
	table  *table
	disk   *store.Archive
	base   int64 // added to a row's number in the ring, it gives its number in the archive

	mu        sync.Mutex
	retention time.Duration
	extent    store.Extent
	unsaved   []store.Chunk // the last one is still growing
	bytes     int           // in those
	lastTime  tuple.Time
	lost      int64 // rows that the disk did not take in time
}

// startArchive follows openArchive. It needs c.control.
func (c *Cache) startArchive(t *table, retention time.Duration) error {
	if a := t.archiver; a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.retention = retention
		return nil
	}
	extent, err := c.archive.Extent(t.Name)
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	w := c.newWorker(archiveKind, t.Name, []*table{t}, nil)
	a := &archiver{worker: w, table: t, disk: c.archive, base: extent.Next, retention: retention, extent: extent}
	w.task, w.uses = a, nil

	c.mu.Lock()
	defer c.mu.Unlock()
	if err := w.attach(); err != nil {
		return err
	}
	w.backfill()
	t.archiver = a
	w.start()
	return nil
}

func (c *Cache) openArchive() (err error) {
	var archive *store.Archive
	var warning string
	switch {
	case c.archive != nil:
		return nil
	case c.store == nil:
		archive, err = store.TemporaryArchive()
	default:
		archive, warning, err = c.store.OpenArchive()
	}
	if warning != "" {
		c.log.Warn(warning)
	}
	if err != nil {
		return fmt.Errorf("open the archive: %w", err)
	}
	c.archive = archive
	return nil
}

// dropArchive stops archiving t, and deletes what was archived. It needs c.control.
func (c *Cache) dropArchive(t *table) error {
	a := t.archiver
	if a == nil {
		return nil
	}
	a.worker.stop(errStopped)
	c.mu.Lock()
	t.archiver = nil
	c.mu.Unlock()

	a.mu.Lock()
	defer a.mu.Unlock()
	a.unsaved = nil
	return a.disk.Expire(t.Name, math.MaxUint64, 0)
}

// clearArchive deletes what was archived of a stream that is not running. It needs c.control.
func (c *Cache) clearArchive(name string) error {
	if c.store == nil || !c.store.HasArchive() {
		return nil
	}
	if err := c.openArchive(); err != nil {
		return err
	}
	return c.archive.Expire(name, math.MaxUint64, 0)
}

func (c *Cache) archivers() (all []*archiver) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		if t.archiver != nil {
			all = append(all, t.archiver)
		}
	}
	return all
}

func (c *Cache) saveArchives() (err error) {
	for _, a := range c.archivers() {
		a.worker.catchUp()
		a.mu.Lock()
		err = errors.Join(err, a.save(), a.expire())
		a.mu.Unlock()
	}
	return err
}

func (a *archiver) handle(work []delivery) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var values []tuple.Value
	var encoded []byte
	for i := range work {
		d := &work[i]
		rows := d.batch()
		for row := int(d.from); row < int(d.to); row++ {
			values = rows.Values(row, values[:0])
			encoded = cells.Append(encoded[:0], values...)
			a.add(a.base+int64(d.seq)+int64(row), rows.Time(row), encoded)
		}
		a.worker.handled.Add(int64(d.to - d.from))
		if a.bytes >= archiveFlushBytes && a.save() != nil {
			a.discardOldest()
		}
	}
	return nil
}

func (a *archiver) advance(tuple.Time) error { return nil }

func (a *archiver) add(number int64, at tuple.Time, encoded []byte) {
	last := len(a.unsaved) - 1
	if last < 0 || a.unsaved[last].First+a.unsaved[last].Count != number || len(a.unsaved[last].Data) >= archiveChunkBytes {
		a.unsaved = append(a.unsaved, store.Chunk{Stream: a.table.Name, First: number, Earliest: math.MaxUint64})
		a.lastTime, last = 0, last+1
	}
	c := &a.unsaved[last]
	before := len(c.Data)
	c.Data = binary.AppendVarint(c.Data, int64(at-a.lastTime))
	c.Data = append(binary.AppendUvarint(c.Data, uint64(len(encoded))), encoded...)
	c.Count, c.Earliest, c.Latest = c.Count+1, min(c.Earliest, uint64(at)), max(c.Latest, uint64(at))
	a.lastTime, a.bytes = at, a.bytes+len(c.Data)-before
}

// save needs a.mu.
func (a *archiver) save() error {
	if len(a.unsaved) == 0 {
		return nil
	}
	if err := a.worker.cache.noteStorage(a.disk.Add(a.unsaved)); err != nil {
		return err
	}
	for _, c := range a.unsaved {
		a.extent.Rows, a.extent.Expires = a.extent.Rows+c.Count, min(a.extent.Expires, c.Latest)
	}
	a.extent.Bytes += int64(a.bytes)
	a.unsaved, a.bytes = nil, 0
	return nil
}

// discardOldest bounds the memory that waits for a disk that fails.
func (a *archiver) discardOldest() {
	for a.bytes > maxUnarchivedBytes {
		a.lost, a.bytes = a.lost+a.unsaved[0].Count, a.bytes-len(a.unsaved[0].Data)
		a.unsaved = slices.Delete(a.unsaved, 0, 1)
	}
}

// expire deletes rows in bulk, once the oldest are well past the retention. Queries skip them meanwhile.
func (a *archiver) expire() (err error) {
	horizon := a.worker.cache.Now().Add(-a.retention)
	if tuple.Time(a.extent.Expires) > horizon.Add(-a.retention/16) && a.extent.Bytes <= maxArchiveBytes {
		return nil
	}
	if err := a.disk.Expire(a.table.Name, uint64(horizon), maxArchiveBytes-maxArchiveBytes/16); err != nil {
		return err
	}
	a.extent, err = a.disk.Extent(a.table.Name)
	return err
}

// scan visits the archived rows in span that came before the ring's row numbered end.
func (a *archiver) scan(span cql.Span, end uint64, visit func(*tuple.Batch) error) error {
	a.worker.catchUp()
	a.mu.Lock()
	err := a.save()
	span.From = max(span.From, a.worker.cache.Now().Add(-a.retention))
	a.mu.Unlock()
	if err != nil {
		return err
	}
	before := a.base + int64(end)
	firsts, err := a.disk.Find(a.table.Name, before, uint64(span.From), uint64(span.To))
	if err != nil {
		return err
	}
	// For the last n rows, count back to the chunk where they start.
	skip := int64(0)
	if span.Last < math.MaxInt64 {
		i, found := len(firsts), int64(0)
		for ; i > 0 && found < span.Last; i-- {
			rows, err := a.read(firsts[i-1], before, span)
			if err != nil {
				return err
			}
			found += int64(rows.Len())
		}
		firsts, skip = firsts[i:], max(found-span.Last, 0)
	}
	for _, first := range firsts {
		rows, err := a.read(first, before, span)
		if err == nil && skip < int64(rows.Len()) {
			err = visit(rows.Slice(int(skip), rows.Len()))
		}
		if err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

// read returns the rows of a chunk that are in span and numbered below before.
func (a *archiver) read(first, before int64, span cql.Span) (*tuple.Batch, error) {
	chunk, err := a.disk.Read(a.table.Name, first)
	if err != nil {
		return nil, err
	}
	rows := tuple.NewBatch(a.table.Schema)
	var at tuple.Time
	var values []tuple.Value
	text, offset := string(chunk.Data), 0
	for range min(chunk.Count, before-first) {
		delta, n := binary.Varint(chunk.Data[offset:])
		length, m := binary.Uvarint(chunk.Data[offset+max(n, 0):])
		if offset += n + m; n <= 0 || m <= 0 || length > uint64(len(text)-offset) {
			return nil, fmt.Errorf("the archive of %s is damaged", a.table.Name)
		}
		encoded := text[offset:][:length]
		at, offset = at+tuple.Time(delta), offset+int(length)
		if at < span.From || at > span.To {
			continue
		}
		if values, err = cells.Decode(values[:0], encoded); err == nil {
			err = rows.Append(at, values...)
		}
		if err != nil {
			return nil, fmt.Errorf("the archive of %s: %w", a.table.Name, err)
		}
	}
	return rows, nil
}

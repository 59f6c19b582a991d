package cache

import (
	"fmt"
	"math"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A queryView is some tables as they were at one moment. It implements cql.Snapshot for one goroutine.
type queryView struct {
	now      tuple.Time
	tables   []frozenTable
	status   *Status  // if the query reads a status table
	warnings []string // about rows that a scan needed, and that were gone
}

type frozenTable struct {
	*table
	stream    ring.View  // of a stream
	watermark tuple.Time // a stream may yet get rows at this time or later
	archive   *archiver  // of a stream that has one
	held      heldRows   // of a persistent table
	unused    bool       // a standard table that had yet to come into being
}

// view freezes the tables that a query was planned for.
func (c *Cache) view(definitions []tuple.Table) (*queryView, error) {
	tables, err := c.resolveStored(definitions)
	if err != nil {
		return nil, err
	}
	s := c.freeze(tables)
	s.status = c.statusFor(definitions)
	return s, nil
}

func (c *Cache) freeze(tables []*table) *queryView {
	locks := newLockSet(tables)
	locks.lock()
	defer locks.unlock()
	return c.freezeLocked(tables)
}

// freezeLocked needs the locks of the persistent ones among the tables.
func (c *Cache) freezeLocked(tables []*table) *queryView {
	c.mu.Lock()
	defer c.mu.Unlock()

	reading := c.readClock(0)
	s := &queryView{now: reading.Now, tables: make([]frozenTable, len(tables))}
	for i, t := range tables {
		s.tables[i] = frozenTable{table: t, watermark: never}
		if t.Persistent {
			s.tables[i].held = c.holdRows(t, reading.Now)
			continue
		}
		s.tables[i].stream, s.tables[i].archive = t.ring.View(), t.archiver
		if !c.options.Replay {
			s.tables[i].watermark = c.watermark(t, reading.Unused)
		}
	}
	return s
}

// freezeOne returns a view of a persistent table that is cut down to the row with a key. It needs t.mu.
func (c *Cache) freezeOne(t *table, key tuple.Value) *queryView {
	c.mu.Lock()
	now := c.readClock(0).Now
	held := c.holdNone(t, now)
	c.mu.Unlock()
	held.holdOne(t.rows, key)
	return &queryView{now: now, tables: []frozenTable{{table: t, watermark: never, held: held}}}
}

func (s *queryView) Now() tuple.Time { return s.now }

func (s *queryView) Scan(name string, span cql.Span, wanted []bool, visit func(*tuple.Batch) error) error {
	i := slices.IndexFunc(s.tables, func(t frozenTable) bool { return t.Name == name || tableKey(t.Name) == tableKey(name) })
	if i < 0 {
		if t, ok := findStatusTable(name); ok && s.status != nil {
			return t.scan(s.status, span, visit)
		}
		return fmt.Errorf("%s is not among the query's tables", name)
	}
	t := &s.tables[i]
	if t.unused {
		return nil
	}
	if t.Persistent {
		return t.held.scan(span, visit)
	}
	view := t.stream
	from, to := view.Seek(span.From), view.SeekAfter(span.To)
	if span.Poll {
		// Rows at a time that is still being written would hide the rest of that time from the next poll.
		from, to = view.Resume(max(span.From, 1)-1, s.now), min(to, view.Seek(t.watermark))
	}
	to = max(from, to)
	switch {
	case uint64(span.Last) <= to-from:
		from = to - uint64(span.Last)
	case t.archive != nil:
		if err := t.scanArchive(span, from, to, s.warn, visit); err != nil {
			return err
		}
	case view.Oldest > 1 && span.From <= min(view.Dropped, span.To):
		s.warn(fmt.Sprintf("%s no longer holds its rows up to %s, so the result may lack some", t.Name, view.Dropped))
	}
	return view.Scan(from, to, wanted, visit)
}

// scanArchive visits the rows in span that came before those numbered from up to to in the ring.
func (t *frozenTable) scanArchive(span cql.Span, from, to uint64, warn func(string), visit func(*tuple.Batch) error) error {
	if from > t.stream.Oldest {
		return nil
	}
	if span.Last < math.MaxInt64 {
		span.Last -= int64(to - from)
	}
	return t.archive.scan(span, t.stream.Oldest, warn, visit)
}

func (s *queryView) warn(warning string) {
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

package cache

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A snapshot is some tables as they were at one moment. It implements cql.Snapshot for one goroutine.
type snapshot struct {
	now      tuple.Time
	tables   []frozenTable
	status   *Status  // if the query reads a status table
	warnings []string // about rows that a scan needed, and that were gone
}

type frozenTable struct {
	*table
	view      ring.View  // of a stream
	watermark tuple.Time // a stream may yet get rows at this time or later
	archive   *archiver  // of a stream that has one
	held      heldRows   // of a persistent table
	unused    bool       // a standard table that had yet to come into being
}

// snapshot freezes the tables that a query was planned for.
func (c *Cache) snapshot(definitions []tuple.Table) (*snapshot, error) {
	tables, err := c.resolveStored(definitions)
	if err != nil {
		return nil, err
	}
	s := c.freeze(tables)
	s.status = c.statusFor(definitions)
	return s, nil
}

func (c *Cache) freeze(tables []*table) *snapshot {
	locks := newLockSet(tables)
	locks.lock()
	defer locks.unlock()
	c.mu.Lock()
	defer c.mu.Unlock()

	reading := c.readClock(0)
	s := &snapshot{now: reading.Now, tables: make([]frozenTable, len(tables))}
	for i, t := range tables {
		s.tables[i] = frozenTable{table: t, watermark: never}
		if t.Persistent {
			s.tables[i].held = c.holdRows(t, reading.Now)
			continue
		}
		s.tables[i].view, s.tables[i].archive = t.ring.View(), t.archiver
		if !c.options.Replay {
			s.tables[i].watermark = c.watermark(t, reading.Unused)
		}
	}
	return s
}

func (s *snapshot) Now() tuple.Time { return s.now }

func (s *snapshot) Scan(name string, span cql.Span, wanted []bool, visit func(*tuple.Batch) error) error {
	i := slices.IndexFunc(s.tables, func(t frozenTable) bool { return strings.EqualFold(t.Name, name) })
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
	view := t.view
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
	if from > t.view.Oldest {
		return nil
	}
	if span.Last < math.MaxInt64 {
		span.Last -= int64(to - from)
	}
	return t.archive.scan(span, t.view.Oldest, warn, visit)
}

func (s *snapshot) warn(warning string) {
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// heldRows is the rows of a persistent table at one moment.
type heldRows struct {
	schema *tuple.Schema
	frozen keyed.Frozen
	sorted []keyed.Row // made at the first scan

	// Rows after horizon are from before the clock stepped back, and read as the time stepped.
	horizon, stepped tuple.Time
}

// holdRows needs t.mu and c.mu.
func (c *Cache) holdRows(t *table, now tuple.Time) heldRows {
	stepped := c.step.To
	if stepped == 0 {
		stepped = c.started - 1
	}
	return heldRows{schema: t.Schema, frozen: t.rows.Freeze(), horizon: max(now, t.last), stepped: stepped}
}

func (h *heldRows) scan(span cql.Span, visit func(*tuple.Batch) error) error {
	if h.sorted == nil {
		h.sorted = h.frozen.Rows()
	}
	// A poller whose last time is now in the future goes on from the step.
	resumed := span.Poll && span.From > h.horizon+1
	var rows []keyed.Row
	ceiling := never
	for _, row := range slices.Backward(h.sorted) {
		stamp := row.Time
		if stamp > h.horizon {
			row.Time = h.stepped
		}
		ceiling = min(ceiling, row.Time)
		row.Time = ceiling
		if int64(len(rows)) == span.Last {
			break
		}
		if span.From <= row.Time && row.Time <= span.To || resumed && (stamp >= span.From || row.Time > h.stepped) {
			rows = append(rows, row)
		}
	}
	slices.Reverse(rows)
	for chunk := range slices.Chunk(rows, maxRunEvents) {
		batch := tuple.NewBatch(h.schema)
		batch.Grow(len(chunk), 0)
		for _, row := range chunk {
			if err := batch.Append(row.Time, row.Values...); err != nil {
				return err
			}
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (h *heldRows) batches() (all []*tuple.Batch) {
	_ = h.scan(cql.Everything(), func(rows *tuple.Batch) error { // the rows passed the schema's check when they were put
		all = append(all, rows)
		return nil
	})
	return all
}

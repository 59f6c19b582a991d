package cache

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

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
	h := c.holdNone(t, now)
	h.frozen = t.rows.Freeze()
	return h
}

// holdNone returns heldRows without rows. It needs c.mu.
func (c *Cache) holdNone(t *table, now tuple.Time) heldRows {
	return heldRows{schema: t.Schema, horizon: max(now, t.last), stepped: cmp.Or(c.step.To, c.started-1)}
}

// holdOne gives h the row with a key, if there is one, and the time that a scan of all would give it. It needs the table's lock.
func (h *heldRows) holdOne(rows *keyed.Table, key tuple.Value) {
	row, ok := rows.Row(keyed.Key(key))
	if !ok {
		return
	}
	at := h.read(row.Time)
	for later := range rows.TimesAfter(row.Stamp, h.horizon) {
		at = min(at, h.read(later))
	}
	row.Time, row.Values = at, slices.Clone(row.Values)
	h.sorted = []keyed.Row{row}
}

func (h *heldRows) read(stamp tuple.Time) tuple.Time {
	if stamp > h.horizon {
		return h.stepped
	}
	return stamp
}

// scan visits rows from the earliest written to the latest. None reads as later than one after it.
func (h *heldRows) scan(span cql.Span, visit func(*tuple.Batch) error) error {
	if h.sorted == nil {
		h.sorted = h.frozen.Rows()
	}
	// A poller whose last time is now in the future goes on from the step.
	resumed := span.Poll && span.From > h.horizon+1
	var rows []keyed.Row
	if span.From == 0 {
		rows = make([]keyed.Row, 0, min(int64(len(h.sorted)), span.Last))
	}
	ceiling := never
	for _, row := range slices.Backward(h.sorted) {
		stamp := row.Time
		ceiling = min(ceiling, h.read(stamp))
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

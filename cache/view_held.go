package cache

import (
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

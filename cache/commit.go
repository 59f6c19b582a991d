package cache

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A write is what a commit needs to know about its writer.
type write struct {
	stamps
	overwrites bool       // the writer cannot wait, so a full inbox loses its oldest rows
	cause      uint64     // the order of the outside event behind it; 0 if it is one itself
	lineages   []*lineage // for each row of the source, within a circle of automata
}

// stamps gives rows their times, which never go back within a table.
type stamps struct {
	// Rows keep their own times if they lie from floor to ceiling. One that is
	// too early takes the floor, and one that is too late, or has none, takes next.
	own            bool
	floor, ceiling tuple.Time
	moved          int64 // rows that had a time and could not keep it

	// Otherwise they take next, one nanosecond after another.
	next tuple.Time
}

// clockStamps returns the stamps for n rows that are inserted now. It needs c.mu.
func (c *Cache) clockStamps(n int) stamps {
	reading := c.readClock(n)
	if c.options.Replay {
		return stamps{own: true, floor: reading.Now, ceiling: never}
	}
	return stamps{next: reading.Unused}
}

// take returns the time of a row that came with the time own, after one that got last.
func (s *stamps) take(own, last tuple.Time) tuple.Time {
	if !s.own {
		s.next++
		return max(s.next-1, last)
	}
	t := own
	if own == 0 || own > s.ceiling {
		t = s.next
	}
	if t = max(t, s.floor, last); t != own && own != 0 {
		s.moved++
	}
	return t
}

// stamp applies take to some rows, and returns the time of the last.
func (s *stamps) stamp(rows *tuple.Batch, from, to int, last tuple.Time) tuple.Time {
	if next := s.next; !s.own && next >= last {
		for row := from; row < to; row, next = row+1, next+1 {
			rows.SetTime(row, next)
		}
		s.next = next
		return next - 1
	}
	for row := from; row < to; row++ {
		last = s.take(rows.Time(row), last)
		rows.SetTime(row, last)
	}
	return last
}

// commit makes the rows of src from up to to events of t. It needs c.mu. The
// caller then calls pack, if it can, once it has let go of every lock.
func (c *Cache) commit(t *table, src *tuple.Batch, from, to int, w *write) {
	for from < to {
		added := t.ring.Append(src, from, to)
		n := added.To - added.From
		t.last = w.stamp(added.Block, added.From, added.To, t.last)
		if t.subscribers.any() {
			lot := &lot{rows: *added.Block.Slice(added.From, added.To), seq: added.BlockSeq + uint64(added.From), order: c.order + 1}
			if w.lineages != nil {
				lot.lineages = slices.Clone(w.lineages[from : from+n])
			}
			c.deliver(&t.subscribers, lot, added, w)
		}
		c.order += uint64(n)
		from += n
	}
	broadcast(&t.arrived)
}

// pack compacts the blocks that commits have filled, and drops the rows that no longer fit.
func (c *Cache) pack(t *table) {
	c.mu.Lock()
	c.unlockAndPack(t)
}

// unlockAndPack is pack for a caller that holds c.mu, and is done with it.
func (c *Cache) unlockAndPack(t *table) {
	blocks := t.ring.Unpacked()
	c.mu.Unlock()
	for _, block := range blocks {
		packed := block.Pack()
		c.mu.Lock()
		t.ring.Replace(packed)
		c.mu.Unlock()
	}
}

package keyed

import (
	"iter"
	"math"
	"sort"
)

// A row keeps its place when it is written again, so places are not in order of writing. Each page
// ranks its own rows instead, once for each version of it, and a scan merges the pages.

// A Cursor reads rows in place, in order of writing or against it.
type Cursor struct {
	Frozen
	heads []head // a heap, with one for each page that has rows left
	step  int32  // 1 or -1
	flip  uint64 // turns an order into a head's key, so that the least key comes next in either direction
}

type head struct {
	key        uint64
	page, rank int32
}

// Forward returns a cursor from the earliest written row to the latest. It leaves out those before the write numbered from.
func (f Frozen) Forward(from uint64) Cursor {
	c := Cursor{Frozen: f, step: 1}
	c.start(func(p *page) int {
		if p.OrderAt(0) >= from {
			return 0
		}
		return sort.Search(int(p.Rows), func(rank int) bool { return p.OrderAt(int32(rank)) >= from })
	})
	return c
}

// Backward returns a cursor from the latest written row to the earliest.
func (f Frozen) Backward() Cursor {
	c := Cursor{Frozen: f, step: -1, flip: math.MaxUint64}
	c.start(func(p *page) int { return int(p.Rows) - 1 })
	return c
}

func (c *Cursor) start(firstRank func(*page) int) {
	c.heads = make([]head, 0, len(c.pages))
	for i, p := range c.pages {
		if p.Generation == c.writable {
			p.Rank()
		} else {
			p.Ranked.Do(p.Rank)
		}
		if p.Rows == 0 {
			continue
		}
		if rank := int32(firstRank(p)); rank < p.Rows {
			c.heads = append(c.heads, head{p.OrderAt(rank) ^ c.flip, int32(i), rank})
		}
	}
	for i := len(c.heads)/2 - 1; i >= 0; i-- {
		c.sink(i)
	}
}

// Next returns the next row, or false after the last.
func (c *Cursor) Next() (Row, bool) {
	if len(c.heads) == 0 {
		return Row{}, false
	}
	first := &c.heads[0]
	p := c.pages[first.page]
	slot := int(p.ByAge[first.rank])
	if first.rank += c.step; first.rank >= 0 && first.rank < p.Rows {
		first.key = p.OrderAt(first.rank) ^ c.flip
	} else {
		last := len(c.heads) - 1
		*first, c.heads = c.heads[last], c.heads[:last]
	}
	c.sink(0)
	return Row{p.Stamps[slot], p.Row(slot, c.width)}, true
}

// sink moves a head down the heap to its place. Package heap would cost two calls for each step.
func (c *Cursor) sink(i int) {
	heads := c.heads
	for child := 2*i + 1; child < len(heads); i, child = child, 2*child+1 {
		if child+1 < len(heads) && heads[child+1].key < heads[child].key {
			child++
		}
		if heads[i].key < heads[child].key {
			return
		}
		heads[i], heads[child] = heads[child], heads[i]
	}
}

// Rows yields the rows from the earliest written to the latest.
func (f Frozen) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for c := f.Forward(0); ; {
			if row, ok := c.Next(); !ok || !yield(row) {
				return
			}
		}
	}
}

// Rows yields the rows from the earliest written to the latest. Nothing may write to the table meanwhile.
func (t *Table) Rows() iter.Seq[Row] {
	return Frozen{t.store.Pages, t.store.Width, t.keyLen, t.store.Generation}.Rows()
}

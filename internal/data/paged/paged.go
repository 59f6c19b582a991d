// Package paged is how the rows of a persistent table lie in memory. The cache's package keyed
// keeps them, and an automaton reads them in place, so that a lookup is a few loads and no call.
//
// Everything here needs the table's lock, except for reading a page that is shared.
package paged

import (
	"sync"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// PageRows is how many rows a page has room for.
const PageRows = 64

// A Table is an index over pages of rows.
type Table struct {
	Index      strindex.Index // A key's number is the place of its row.
	Pages      []*Page
	Width      int    // cells in a row
	Generation uint64 // A page of an earlier generation is shared, and must be copied before it changes.
	Writes     uint64
	Last       int // the place found last, or -1; a write usually follows a read of the same row

	// WriteTime is 0 unless [Table.Overwrite] is allowed, and is then the time that it gives a row. The table
	// has one column in its key and no text in the others, and nothing needs to hear of a write.
	WriteTime tuple.Time
}

// A Page holds the rows at PageRows places.
type Page struct {
	Generation uint64
	Cells      []tuple.Value
	Stamps     [PageRows]Stamp
	Given      [PageRows]uint16 // how many values each row was last given; its other cells hold their defaults

	Ranked sync.Once       // calls Rank, once the page is shared and so changes no more
	Rows   int32           // how many it holds, as of Rank
	ByAge  [PageRows]uint8 // their slots, from the earliest written to the latest
}

// A Stamp says when a row was written.
type Stamp struct {
	Order uint64 // counts the table's writes from 1; 0 marks a free place
	Time  tuple.Time
}

// Row returns the cells at a place. They are valid until the next write.
func (t *Table) Row(place int) []tuple.Value {
	return t.Pages[uint(place)/PageRows].Row(place, t.Width)
}

// Overwrite replaces the row at a place with one that has the same key and types, and as many values as
// it was given, if that needs only new numbers and a stamp. It reports whether it did.
func (t *Table) Overwrite(place int, row []tuple.Value) bool {
	if t.WriteTime == 0 || place < 0 || len(row) == 0 {
		return false
	}
	p, slot := t.Pages[uint(place)/PageRows], uint(place)%PageRows
	cells := p.Row(place, t.Width)
	if p.Generation != t.Generation || int(p.Given[slot]) != len(row) || cells[0] != row[0] {
		return false
	}
	for i := 1; i < len(row); i++ {
		if cells[i].Type() != row[i].Type() {
			return false
		}
	}
	for i := 1; i < len(row); i++ {
		cells[i] = row[i]
	}
	t.Writes++
	p.Stamps[slot] = Stamp{t.Writes, t.WriteTime}
	return true
}

// Row returns the cells at a place, in a table of some width.
func (p *Page) Row(place, width int) []tuple.Value {
	first := int(uint(place)%PageRows) * width
	return p.Cells[first : first+width : first+width]
}

// Rank sets Rows and ByAge.
func (p *Page) Rank() {
	p.Rows = 0
	for slot, stamp := range &p.Stamps {
		if stamp.Order == 0 {
			continue
		}
		i := p.Rows
		for ; i > 0 && p.Stamps[p.ByAge[i-1]].Order > stamp.Order; i-- {
			p.ByAge[i] = p.ByAge[i-1]
		}
		p.ByAge[i] = uint8(slot)
		p.Rows++
	}
}

// OrderAt returns the order of the row that has a rank.
func (p *Page) OrderAt(rank int32) uint64 { return p.Stamps[p.ByAge[rank]].Order }

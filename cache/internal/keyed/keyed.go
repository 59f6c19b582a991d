// Package keyed is the map under a persistent table: one row for each value of the first column.
//
// Rows lie in pages. Freezing a table shares its pages, and a writer copies a
// shared page before it changes it, so a query or a save takes a consistent
// picture at the cost of one pointer a page. Comparing two pictures gives the
// rows to save, so writing keeps no log.
//
// A Table needs a lock. A [Frozen] needs none.
package keyed

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/internal/valuetext"
	"github.com/hwcache/hwcache/tuple"
)

const pageRows = 64

// A Table holds the rows of a persistent table.
type Table struct {
	schema   *tuple.Schema
	width    int
	hasText  bool // after its key, so replacing a row can make it grow
	maxBytes int64

	index      strindex.Index // a key's number is the place of its row
	pages      []*page
	generation uint64 // a page of an earlier generation is shared
	writes     uint64
	bytes      int64

	// From the write numbered inOrderFrom on, no time is before the one before. The last is latest.
	inOrderFrom uint64
	latest      tuple.Time

	// The last key found, since a write usually follows a read of the same row.
	lastKey   string
	lastPlace int
}

type page struct {
	generation uint64
	cells      []tuple.Value
	stamps     [pageRows]Stamp
	given      [pageRows]uint16 // the cells after so many hold their defaults; 0 if that is not known
}

// A Stamp says when a row was written.
type Stamp struct {
	Order uint64 // counts the table's writes from 1; 0 marks a free place
	Time  tuple.Time
}

// New returns an empty table that refuses to grow past maxBytes.
func New(schema *tuple.Schema, maxBytes int64) *Table {
	hasText := slices.ContainsFunc(schema.Columns()[1:], func(c tuple.Column) bool { return c.Type == tuple.String })
	return &Table{schema: schema, width: schema.Len(), hasText: hasText, maxBytes: maxBytes, lastPlace: -1}
}

// Key returns the key of a row that starts with v. It is the text that GAPL's
// Identifier gives, but for reals that need more decimals to tell them apart.
func Key(v tuple.Value) string {
	if v.Type() == tuple.String {
		return v.Text()
	}
	return string(appendKey(nil, v))
}

func appendKey(buf []byte, v tuple.Value) []byte {
	if v.Type() != tuple.Real {
		return valuetext.Append(buf, v)
	}
	if v.Real() == 0 {
		v = tuple.RealValue(0) // -0.0 equals 0.0
	}
	text := valuetext.Append(buf, v)
	if rounded, _ := strconv.ParseFloat(string(text), 64); rounded == v.Real() {
		return text
	}
	return strconv.AppendFloat(buf, v.Real(), 'g', -1, 64)
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.index.Len() }

// A Version differs after any change to a table.
type Version struct {
	writes uint64
	rows   int
}

// Version returns the table's version.
func (t *Table) Version() Version { return Version{t.writes, t.Len()} }

// Bytes returns about how much memory the rows take.
func (t *Table) Bytes() int64 { return t.bytes }

// Find returns the row with the given key, or nil. It is valid until the next write.
func (t *Table) Find(key string) []tuple.Value {
	place := t.index.Find(key)
	if place < 0 {
		return nil
	}
	t.lastKey, t.lastPlace = t.index.Key(place), place
	return t.pages[uint(place)/pageRows].row(place, t.width)
}

// Row is like Find, and also gives the row's stamp.
func (t *Table) Row(key string) (Row, bool) {
	if t.Find(key) == nil {
		return Row{}, false
	}
	return Frozen{t.pages, t.width}.at(t.lastPlace), true
}

// TimesAfter yields the times of the rows written after one. If it knows them all to lie from
// that one's time to horizon, as they do unless the clock has stepped back, it yields none.
func (t *Table) TimesAfter(stamp Stamp, horizon tuple.Time) iter.Seq[tuple.Time] {
	return func(yield func(tuple.Time) bool) {
		if stamp.Order >= t.inOrderFrom && t.latest <= horizon {
			return
		}
		for _, p := range t.pages {
			for _, later := range &p.stamps {
				if later.Order > stamp.Order && !yield(later.Time) {
					return
				}
			}
		}
	}
}

func (p *page) row(place, width int) []tuple.Value {
	first := int(uint(place)%pageRows) * width
	return p.cells[first : first+width : first+width]
}

// Put adds or replaces a row, which it copies.
func (t *Table) Put(row []tuple.Value, at tuple.Time) error {
	if err := t.schema.Check(row); err != nil {
		return err
	}
	place := t.lastPlace
	if place < 0 || row[0].Type() != tuple.String || row[0].Text() != t.lastKey {
		var err error
		if place, err = t.place(row); err != nil {
			return err
		}
	}
	p := t.pages[uint(place)/pageRows]
	if p.generation != t.generation {
		p = t.unshare(place)
	}
	cells, given := p.row(place, t.width), &p.given[uint(place)%pageRows]
	if int(*given) == len(row) {
		cells = cells[:len(row)]
	}
	if t.hasText {
		if growth := textBytes(row[1:]) - textBytes(cells[1:]); growth > 0 && t.bytes+growth > t.maxBytes {
			return t.full()
		}
	}
	for i := 1; i < len(cells); i++ {
		switch {
		case i >= len(row):
			t.setText(&cells[i], t.schema.Column(i).Default)
		case t.hasText:
			t.setText(&cells[i], row[i])
		default:
			cells[i] = row[i]
		}
	}
	*given = uint16(len(row))
	if t.writes++; at < t.latest {
		t.inOrderFrom = t.writes
	}
	t.latest = at
	p.stamps[uint(place)%pageRows] = Stamp{t.writes, at}
	return nil
}

// setText stores a value that may hold borrowed text.
func (t *Table) setText(cell *tuple.Value, v tuple.Value) {
	if *cell == v {
		return
	}
	t.bytes += int64(len(v.Text()) - len(cell.Text()))
	if v.Type() == tuple.String {
		v = tuple.StringValue(strings.Clone(v.Text()))
	}
	*cell = v
}

// place finds or makes the place of a row, and sets its first cell.
func (t *Table) place(row []tuple.Value) (int, error) {
	first := row[0]
	key := first.Text()
	if first.Type() != tuple.String {
		var buf [32]byte
		key = string(appendKey(buf[:0], first))
	}
	if place := t.index.Find(key); place >= 0 {
		return place, nil
	}
	if t.bytes+t.rowBytes(key)+textBytes(row[1:]) > t.maxBytes {
		return 0, t.full()
	}
	place, _ := t.index.AddBorrowed(strings.Clone(key))
	if first.Type() == tuple.String {
		first = tuple.StringValue(t.index.Key(place))
	}
	if place/pageRows == len(t.pages) {
		t.pages = append(t.pages, &page{generation: t.generation, cells: make([]tuple.Value, pageRows*t.width)})
	}
	t.unshare(place).row(place, t.width)[0] = first
	t.bytes += t.rowBytes(key)
	return place, nil
}

func (t *Table) unshare(place int) *page {
	p := t.pages[place/pageRows]
	if p.generation != t.generation {
		p = &page{generation: t.generation, cells: slices.Clone(p.cells), stamps: p.stamps, given: p.given}
		t.pages[place/pageRows] = p
	}
	return p
}

// Remove deletes the row with the given key, if there is one.
func (t *Table) Remove(key string) {
	place := t.index.Remove(key)
	if place < 0 {
		return
	}
	p := t.unshare(place)
	cells := p.row(place, t.width)
	t.bytes -= t.rowBytes(key) + textBytes(cells[1:])
	clear(cells)
	p.stamps[place%pageRows], p.given[place%pageRows] = Stamp{}, 0
	t.lastKey, t.lastPlace = "", -1
}

// Load adds a row that was written before, with the stamp that it had. The limit does not apply.
func (t *Table) Load(row []tuple.Value, stamp Stamp) error {
	writes, maxBytes := t.writes, t.maxBytes
	t.writes, t.maxBytes = stamp.Order-1, 1<<62
	err := t.Put(row, stamp.Time)
	t.writes, t.maxBytes = max(writes, stamp.Order), maxBytes
	t.inOrderFrom = t.writes + 1
	return err
}

// rowBytes is the memory of a row but for the text after its key.
func (t *Table) rowBytes(key string) int64 {
	const indexEntry = 40
	return int64(t.width)*int64(unsafe.Sizeof(tuple.Value{})) + int64(unsafe.Sizeof(Stamp{})) + indexEntry + int64(len(key))
}

func textBytes(row []tuple.Value) (n int64) {
	for _, v := range row {
		n += int64(len(v.Text()))
	}
	return n
}

func (t *Table) full() error {
	return fmt.Errorf("the table is full: its %d rows take %d bytes, and the limit is %d", t.Len(), t.bytes, t.maxBytes)
}

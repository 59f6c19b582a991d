// Package keyed is the map under a persistent table: one row for each value of its key.
//
// Rows lie in pages. Freezing a table shares its pages, and a writer copies a
// shared page before it changes it, so a query or a save takes a consistent
// snapshot at the cost of one pointer a page. Comparing two snapshots gives the
// rows to save, so saving needs no log of the writes.
//
// A Table needs a lock. A [Frozen] needs none.
package keyed

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/paged"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

const (
	pageRows = paged.PageRows
	// minReturnedBytes is the least that a table which has shrunk gives back to its account.
	minReturnedBytes = 64 << 10
)

// A Table holds the rows of a persistent table.
type Table struct {
	// Journal, unless it is nil, is told of every change.
	Journal *Journal
	// OnChange, unless it is nil, is called before the first write after each freeze, and at some other writes.
	OnChange func()
	// Account is charged for the rows.
	Account accountant.Account

	schema   *tuple.Schema
	keyLen   int
	hasText  bool // A column after the first holds text, so replacing a row can make the table grow.
	maxBytes int64
	allowed  int64 // how far it may grow before it asks its account again
	loading  bool  // No limit applies.

	store   paged.Table
	bytes   int64
	copied  atomic.Int64 // counts the bytes of the shared pages that writers have replaced
	history history
}

type page = paged.Page

// A Stamp says when a row was written.
type Stamp = paged.Stamp

// New returns an empty table, whose key is its first keyLen columns. It refuses to grow past maxBytes.
func New(schema *tuple.Schema, keyLen int, maxBytes int64) *Table {
	t := &Table{keyLen: keyLen, maxBytes: maxBytes, store: paged.Table{Last: -1}}
	t.setSchema(schema)
	return t
}

func (t *Table) setSchema(schema *tuple.Schema) {
	t.schema, t.store.Width = schema, schema.Len()
	t.hasText = slices.ContainsFunc(schema.Columns()[1:], func(c tuple.Column) bool { return c.Type == tuple.String })
}

// Key returns the key of a row, which may end after the columns of its key.
func (t *Table) Key(row []tuple.Value) string { return builtin.Key(row[:t.keyLen]...) }

// Schema returns the columns.
func (t *Table) Schema() *tuple.Schema { return t.schema }

// Len returns the number of rows.
func (t *Table) Len() int { return t.store.Index.Len() }

// A Version differs after any change to a table.
type Version struct {
	writes uint64
	rows   int
}

// Version returns the table's version.
func (t *Table) Version() Version { return Version{t.store.Writes, t.Len()} }

// Bytes returns about how much memory the rows take.
func (t *Table) Bytes() int64 { return t.bytes }

// Find returns the row with the given key, or nil. It is valid until the next write.
func (t *Table) Find(key string) []tuple.Value {
	place := t.store.Index.Find(key)
	if place < 0 {
		return nil
	}
	t.store.Last = place
	return t.store.Row(place)
}

// Paged returns the rows, for an automaton to read in place while it holds the lock.
func (t *Table) Paged() *paged.Table { return &t.store }

// Locate returns the place of the row with a key, or -1. The index remembers that by the key's code, if it has one.
func (t *Table) Locate(code tuple.Code, key string) int {
	index := &t.store.Index
	if growth := index.MemoGrowth(); growth > 0 {
		if granted, err := t.Account.Resize(t.charge(t.bytes) + growth); err != nil {
			index.DeclineGrowth()
		} else {
			index.GrowMemo()
			t.allow(granted)
		}
	}
	return index.Learn(code, key)
}

// AllowOverwrites lets [paged.Table.Overwrite] give rows the time of the last write, if the table
// is fit for that, until [Table.EndOverwrites]. The caller holds the lock all the while.
func (t *Table) AllowOverwrites() {
	if t.keyLen == 1 && !t.hasText && t.Journal == nil {
		t.store.WriteTime = t.history.latest
	}
}

// EndOverwrites undoes [Table.AllowOverwrites].
func (t *Table) EndOverwrites() { t.store.WriteTime = 0 }

// Row is like Find, and also gives the row's stamp.
func (t *Table) Row(key string) (Row, bool) {
	if t.Find(key) == nil {
		return Row{}, false
	}
	return Frozen{pages: t.store.Pages, width: t.store.Width}.at(t.store.Last), true
}

// Put adds or replaces a row, which it copies.
func (t *Table) Put(row []tuple.Value, at tuple.Time) error {
	if err := t.schema.Check(row); err != nil {
		return err
	}
	place := t.store.Last
	if place < 0 || t.keyLen > 1 || row[0] != t.store.Row(place)[0] {
		var err error
		if place, err = t.place(row); err != nil {
			return err
		}
	}
	p := t.store.Pages[uint(place)/pageRows]
	if p.Generation != t.store.Generation {
		p = t.unshare(place)
	}
	cells, given := p.Row(place, t.store.Width), &p.Given[uint(place)%pageRows]
	if int(*given) == len(row) {
		cells = cells[:len(row)]
	}
	if t.hasText {
		if growth := textBytes(row[1:]) - textBytes(cells[1:]); growth > 0 && t.bytes+growth > t.allowed {
			if err := t.makeRoom(growth); err != nil {
				return err
			}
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
	t.store.Writes++
	if at < t.history.latest {
		t.history.noteSetback(Stamp{Order: t.store.Writes, Time: at}, t.Len())
	}
	t.history.latest = at
	stamp := &p.Stamps[uint(place)%pageRows]
	if t.Journal != nil {
		kind := Update
		if stamp.Order == 0 {
			kind = Insert
		}
		t.Journal.Add(kind, at, p.Row(place, t.store.Width))
	}
	*stamp = Stamp{Order: t.store.Writes, Time: at}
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
	isKey := first.Type() == tuple.String && t.keyLen == 1
	if !isKey {
		var buf [32]byte
		key = string(builtin.AppendKey(buf[:0], row[:t.keyLen]))
	}
	if place := t.store.Index.Find(key); place >= 0 {
		return place, nil
	}
	if growth := t.rowBytes(key) + t.extraKeyBytes(row) + textBytes(row[1:]); t.bytes+growth > t.allowed {
		if err := t.makeRoom(growth); err != nil {
			return 0, err
		}
	}
	place, _ := t.store.Index.AddBorrowed(strings.Clone(key))
	if isKey {
		first = tuple.StringValue(t.store.Index.Key(place))
	} else if first.Type() == tuple.String {
		first = tuple.StringValue(strings.Clone(first.Text()))
	}
	if place/pageRows == len(t.store.Pages) {
		t.announceChange()
		t.store.Pages = append(t.store.Pages, &page{Generation: t.store.Generation, Cells: make([]tuple.Value, pageRows*t.store.Width)})
	}
	t.unshare(place).Row(place, t.store.Width)[0] = first
	t.bytes += t.rowBytes(key) + t.extraKeyBytes(row)
	return place, nil
}

func (t *Table) unshare(place int) *page {
	p := t.store.Pages[place/pageRows]
	if p.Generation != t.store.Generation {
		t.announceChange()
		p = &page{Generation: t.store.Generation, Cells: slices.Clone(p.Cells), Stamps: p.Stamps, Given: p.Given}
		t.store.Pages[place/pageRows] = p
		t.copied.Add(max(t.bytes/int64(len(t.store.Pages)), pageRows*t.rowBytes("")))
	}
	return p
}

func (t *Table) announceChange() {
	if t.OnChange != nil {
		t.OnChange()
	}
}

// Remove deletes the row with the given key, if there is one.
func (t *Table) Remove(key string) {
	place := t.store.Index.Remove(key)
	if place < 0 {
		return
	}
	p := t.unshare(place)
	cells := p.Row(place, t.store.Width)
	if t.Journal != nil {
		t.Journal.Add(Delete, 0, cells)
	}
	t.bytes -= t.rowBytes(key) + t.extraKeyBytes(cells) + textBytes(cells[1:])
	clear(cells)
	p.Stamps[place%pageRows], p.Given[place%pageRows] = Stamp{}, 0
	t.store.Last = -1
	if t.bytes < t.allowed-t.allowed/4-minReturnedBytes {
		t.allow(t.Account.Force(t.charge(t.bytes)))
	}
}

// Load adds a row that was written before, with the stamp that it had. The limit does not apply.
func (t *Table) Load(row []tuple.Value, stamp Stamp) error {
	writes := t.store.Writes
	t.store.Writes, t.loading = stamp.Order-1, true
	err := t.Put(row, stamp.Time)
	t.store.Writes, t.loading = max(writes, stamp.Order), false
	t.history = history{unknown: true}
	return err
}

// rowBytes returns the memory of a row, without the text of the columns after the first.
func (t *Table) rowBytes(key string) int64 {
	const indexEntry = 40
	return int64(t.store.Width)*int64(unsafe.Sizeof(tuple.Value{})) + int64(unsafe.Sizeof(Stamp{})) + indexEntry + int64(len(key))
}

func textBytes(row []tuple.Value) (n int64) {
	for _, v := range row {
		n += int64(len(v.Text()))
	}
	return n
}

// makeRoom fails if the table may not grow by some bytes.
func (t *Table) makeRoom(growth int64) (err error) {
	var granted int64
	switch needed := t.bytes + growth; {
	case t.loading:
		granted = t.Account.Force(t.charge(needed))
	case needed > t.maxBytes:
		return fmt.Errorf("the table is full: its %d rows take %d bytes, and the limit is %d", t.Len(), t.bytes, t.maxBytes)
	default:
		granted, err = t.Account.Resize(t.charge(needed))
	}
	t.allow(granted)
	return err
}

// charge returns what the account pays for rows of some bytes. The memo does not count against the table's own limit.
func (t *Table) charge(bytes int64) int64 { return bytes + t.store.Index.MemoBytes() }

func (t *Table) allow(granted int64) { t.allowed = min(granted-t.store.Index.MemoBytes(), t.maxBytes) }

// extraKeyBytes returns the memory that a row takes because its key has several columns:
// the text of the first, which the index does not then share.
func (t *Table) extraKeyBytes(row []tuple.Value) int64 {
	if t.keyLen == 1 {
		return 0
	}
	return textBytes(row[:1])
}

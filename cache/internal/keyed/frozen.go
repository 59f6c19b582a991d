package keyed

import (
	"iter"
	"slices"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/tuple"
)

// Frozen is the rows that a table held at one moment. The zero Frozen has none.
type Frozen struct {
	pages    []*page
	width    int
	keyLen   int
	writable uint64 // the generation of the pages that may yet change, which only [Table.Rows] has
}

// A Row is one row of a table. Its values must not be changed.
type Row struct {
	Stamp
	Values []tuple.Value
}

// Freeze returns the rows held now.
func (t *Table) Freeze() Frozen {
	t.store.Generation++
	return Frozen{slices.Clone(t.store.Pages), t.store.Width, t.keyLen, t.store.Generation}
}

// Pin describes the rows held now, for a query that has frozen them.
func (t *Table) Pin() accountant.Pin {
	if len(t.store.Pages) <= 1 {
		return accountant.Pin{}
	}
	copied := t.copied.Load()
	return accountant.Pin{Released: &t.copied, From: copied, To: copied + t.bytes}
}

// Discard lets go of the rows. Neither f nor a copy or a cursor of it may be used again.
func (f Frozen) Discard() { clear(f.pages) }

// SharesAll reports whether two freezes of a table have had no write between them.
func (f Frozen) SharesAll(other Frozen) bool { return slices.Equal(f.pages, other.pages) }

// Revert undoes every write since before was frozen. It empties the journal, which must have been empty then.
func (t *Table) Revert(before Frozen) {
	if t.Journal != nil {
		defer t.Journal.Reset()
	}
	now := t.Freeze()
	for row := range before.RemovedSince(now) {
		t.Remove(t.Key(row.Values))
	}
	for row := range before.WrittenSince(now) {
		if err := t.Load(row.Values, row.Stamp); err != nil {
			panic(err) // The table held this row before.
		}
	}
}

// WrittenSince yields the rows that old lacks, or holds in another place or version.
func (f Frozen) WrittenSince(old Frozen) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for place := range f.changedPlaces(old) {
			if row := f.at(place); row.Order != 0 && !yield(row) {
				return
			}
		}
	}
}

// RemovedSince yields the rows whose keys have left their place since old. One that
// came back in another place is also in WrittenSince, so apply removals first.
func (f Frozen) RemovedSince(old Frozen) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for place := range f.changedPlaces(old) {
			was, is := old.at(place), f.at(place)
			if was.Order != 0 && (is.Order == 0 || !slices.Equal(is.Values[:f.keyLen], was.Values[:f.keyLen])) && !yield(was) {
				return
			}
		}
	}
}

func (f Frozen) changedPlaces(old Frozen) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range max(len(f.pages), len(old.pages)) {
			if i < len(f.pages) && i < len(old.pages) && f.pages[i] == old.pages[i] {
				continue
			}
			for place := i * pageRows; place < (i+1)*pageRows; place++ {
				if f.at(place).Order != old.at(place).Order && !yield(place) {
					return
				}
			}
		}
	}
}

func (f Frozen) at(place int) Row {
	if place/pageRows >= len(f.pages) {
		return Row{}
	}
	p := f.pages[place/pageRows]
	return Row{p.Stamps[place%pageRows], p.Row(place, f.width)}
}

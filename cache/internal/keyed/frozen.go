package keyed

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// Frozen is the rows that a table held at one moment. The zero Frozen has none.
type Frozen struct {
	pages []*page
	width int
}

// A Row is one row of a table. Its values must not be changed.
type Row struct {
	Stamp
	Values []tuple.Value
}

// Key returns the row's key.
func (r Row) Key() string { return Key(r.Values[0]) }

// Freeze returns the rows held now.
func (t *Table) Freeze() Frozen {
	t.generation++
	return Frozen{slices.Clone(t.pages), t.width}
}

// Rows returns the rows from the earliest written to the latest. They are valid until the next write.
func (t *Table) Rows() []Row { return Frozen{t.pages, t.width}.Rows() }

// Revert undoes every write since before was frozen.
func (t *Table) Revert(before Frozen) {
	now := t.Freeze()
	for row := range before.RemovedSince(now) {
		t.Remove(row.Key())
	}
	for row := range before.WrittenSince(now) {
		if err := t.Load(row.Values, row.Stamp); err != nil {
			panic(err) // the table held this row before
		}
	}
}

// Rows returns the rows from the earliest written to the latest.
func (f Frozen) Rows() []Row {
	rows := slices.AppendSeq(make([]Row, 0, len(f.pages)*pageRows), f.WrittenSince(Frozen{}))
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Order, b.Order) })
	return rows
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
			if was.Order != 0 && (is.Order == 0 || is.Values[0] != was.Values[0]) && !yield(was) {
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
	return Row{p.stamps[place%pageRows], p.row(place, f.width)}
}

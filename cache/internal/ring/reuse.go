package ring

import (
	"weak"

	"github.com/hwcache/hwcache/tuple"
)

// maxRetired is more blocks than a reader that keeps up has in hand.
const maxRetired = 64

// Borrowers are those who read rows in place, from [Added], and only for a while.
//
// New memory has to be cleared, is in no cache, and brings on the garbage collector, which together cost a
// third of an insert. So a new block takes over the cells of one that has been packed, if its
// borrowers have finished and nobody else has been given it. Text is never used again.
type Borrowers interface {
	// Mark stands for all the rows that they have been given so far.
	Mark() uint64
	// Finished reports whether they have finished with the rows that a mark stands for.
	Finished(mark uint64) bool
}

// A retired block is one that has been packed. The ring does not keep its rows in memory.
type retired struct {
	rows weak.Pointer[tuple.Batch]
	mark uint64
}

// LendTo lets the ring use memory again. Until then it takes it that every row is kept for ever.
func (r *Ring) LendTo(borrowers Borrowers) { r.borrowers = borrowers }

// Expose says that the rows so far have gone to a reader that may keep them.
func (r *Ring) Expose() { r.exposed = r.Next() }

// retire notes a raw block that the ring has no more use for.
func (r *Ring) retire(block Block) {
	if r.borrowers != nil && block.Seq >= r.exposed && len(r.retired) < maxRetired {
		r.retired = append(r.retired, retired{weak.Make(block.raw), r.borrowers.Mark()})
	}
}

// reuseCells gives the empty open block the cells of a retired one, if there is one that is free.
func (r *Ring) reuseCells() {
	for len(r.retired) > 0 && r.borrowers.Finished(r.retired[0].mark) {
		rows := r.retired[0].rows.Value()
		r.retired = r.retired[1:]
		if rows != nil {
			r.open.TakeCells(rows)
			return
		}
	}
}

package schedule

import (
	"slices"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// A guardIndex finds the members that want a row, among many that each want one value in
// one column. A row costs one lookup, however many members there are. It needs a lock.
type guardIndex[T comparable] struct {
	column int

	// Each value that a member wants has a number.
	texts strindex.Index // for a string column
	bits  map[uint64]int // for any other
	free  []int          // numbers that bits no longer uses

	members [][]T   // by number
	matches []match // the rows that note has found
}

// newGuardIndex returns an empty index for a column of the given type.
func newGuardIndex[T comparable](column int, typ tuple.Type) *guardIndex[T] {
	if typ == tuple.String {
		return &guardIndex[T]{column: column}
	}
	return &guardIndex[T]{column: column, bits: map[uint64]int{}}
}

// empty reports whether there are no members.
func (x *guardIndex[T]) empty() bool { return x.texts.Len()+len(x.bits) == 0 }

// add adds a member that wants the rows with a value.
func (x *guardIndex[T]) add(member T, value tuple.Value) {
	number := x.assign(value)
	if number == len(x.members) {
		x.members = append(x.members, nil)
	}
	x.members[number] = append(x.members[number], member)
}

// remove undoes an add.
func (x *guardIndex[T]) remove(member T, value tuple.Value) {
	number := x.assign(value)
	x.members[number] = slices.DeleteFunc(x.members[number], func(other T) bool { return other == member })
	switch {
	case len(x.members[number]) > 0:
	case x.bits == nil:
		x.texts.Remove(value.Text())
	default:
		delete(x.bits, value.Bits())
		x.free = append(x.free, number)
	}
}

// assign returns the number of a value, after giving it one if need be.
func (x *guardIndex[T]) assign(value tuple.Value) int {
	if x.bits == nil {
		number, _ := x.texts.Add(value.Text())
		return number
	}
	number, known := x.bits[value.Bits()]
	if known {
		return number
	}
	number = len(x.members)
	if last := len(x.free) - 1; last >= 0 {
		number, x.free = x.free[last], x.free[:last]
	}
	x.bits[value.Bits()] = number
	return number
}

// find returns the members that want a row. They are valid until the next add or remove.
func (x *guardIndex[T]) find(rows *tuple.Batch, row int) []T {
	if number := x.number(rows, row); number >= 0 {
		return x.members[number]
	}
	return nil
}

// number returns the number of a row's value, or -1 if no member wants it.
func (x *guardIndex[T]) number(rows *tuple.Batch, row int) int {
	if x.bits == nil {
		code := rows.Code(row, x.column)
		if number, known := x.texts.Recall(code); known {
			return number
		}
		return x.texts.FindCoded(code, rows.Text(row, x.column))
	}
	if number, ok := x.bits[rows.Bits(row, x.column)]; ok {
		return number
	}
	return -1
}

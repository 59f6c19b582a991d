// Package guards finds the subscribers that want a row, among many that each want
// one value in one column. A row costs one lookup, however many of them there are.
package guards

import (
	"slices"

	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// An Index holds the members whose guards are on one column. It needs a lock.
type Index[T comparable] struct {
	column int

	// Each value that a member wants has a number.
	texts strindex.Index // for a string column
	bits  map[uint64]int // for any other
	free  []int          // numbers that bits no longer uses

	members [][]T // by number
	matches []match
}

// New returns an empty index for a column of the given type.
func New[T comparable](column int, typ tuple.Type) *Index[T] {
	if typ == tuple.String {
		return &Index[T]{column: column}
	}
	return &Index[T]{column: column, bits: map[uint64]int{}}
}

// Column returns the column that the guards test.
func (x *Index[T]) Column() int { return x.column }

// Empty reports whether there are no members.
func (x *Index[T]) Empty() bool { return x.texts.Len()+len(x.bits) == 0 }

// Add adds a member that wants the rows with a value.
func (x *Index[T]) Add(member T, value tuple.Value) {
	number := x.assign(value)
	if number == len(x.members) {
		x.members = append(x.members, nil)
	}
	x.members[number] = append(x.members[number], member)
}

// Remove undoes an Add.
func (x *Index[T]) Remove(member T, value tuple.Value) {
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
func (x *Index[T]) assign(value tuple.Value) int {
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

// Find returns the members that want a row. They are valid until the next Add or Remove.
func (x *Index[T]) Find(rows *tuple.Batch, row int) []T {
	if number := x.number(rows, row); number >= 0 {
		return x.members[number]
	}
	return nil
}

// number returns that of a row's value, or -1 if no guard passes it.
func (x *Index[T]) number(rows *tuple.Batch, row int) int {
	if x.bits == nil {
		return x.texts.Find(rows.Text(row, x.column))
	}
	if number, ok := x.bits[rows.Bits(row, x.column)]; ok {
		return number
	}
	return -1
}

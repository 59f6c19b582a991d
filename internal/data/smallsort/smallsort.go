// Package smallsort sorts lists that are short or seldom sorted, in little machine code.
//
// [slices.SortFunc] is faster, but compiles a copy of itself for each type of element, and those
// add up to more than a router's binary has room for. Both functions here are stable.
package smallsort

import (
	"iter"
	"slices"
	"sort"
)

// Sort sorts a list in place.
func Sort[T any](list []T, compare func(a, b T) int) {
	sort.SliceStable(list, func(i, j int) bool { return compare(list[i], list[j]) < 0 })
}

// Sorted returns the values of a sequence in order.
func Sorted[T any](values iter.Seq[T], compare func(a, b T) int) []T {
	list := slices.Collect(values)
	Sort(list, compare)
	return list
}

package builtin

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// ValueBytes is what one element of a sequence is charged, apart from its text.
const ValueBytes = 32

func copySequence(c *Call) (tuple.Value, error) {
	return tuple.Value{}, c.CopySequence(0)
}

func reverse(c *Call) (tuple.Value, error) {
	elements, err := c.CopyElements(0)
	slices.Reverse(elements)
	return tuple.Value{}, err
}

func sortElements(c *Call) (tuple.Value, error) {
	elements, err := c.CopyElements(0)
	if err != nil {
		return tuple.Value{}, err
	}
	return tuple.Value{}, sortBy(c, elements, func(v tuple.Value) tuple.Value { return v })
}

// sortByValue gets the number of the field, which the compiler has put in place of its name.
func sortByValue(c *Call) (tuple.Value, error) {
	keys, err := c.CopyElements(0)
	if err != nil {
		return tuple.Value{}, err
	}
	field := -1
	if c.Has(1) {
		field = int(c.Int(1))
	}
	type entry struct{ key, value tuple.Value }
	if err := c.Reserve(int64(len(keys)) * 2 * ValueBytes); err != nil {
		return tuple.Value{}, err
	}
	// The keys are sorted first, so that those with equal values come out in a set order.
	if err := sortBy(c, keys, func(key tuple.Value) tuple.Value { return key }); err != nil {
		return tuple.Value{}, err
	}
	entries := make([]entry, len(keys))
	for i, key := range keys {
		value, err := c.MapValue(0, key.Text(), field)
		if err != nil {
			return tuple.Value{}, err
		}
		entries[i] = entry{key, value}
	}
	err = sortBy(c, entries, func(e entry) tuple.Value { return e.value })
	for i, e := range entries {
		keys[i] = e.key
	}
	return tuple.Value{}, err
}

// sortBy sorts items by a value of each, and keeps the order of equal ones.
func sortBy[T any](c *Call, items []T, value func(T) tuple.Value) error {
	var bytes int64
	for _, item := range items {
		first, v := value(items[0]), value(item)
		if !Comparable(first, v) {
			return fmt.Errorf("cannot sort %v and %v together", bc.Kind(first.Type()).Set(), bc.Kind(v.Type()).Set())
		}
		bytes += ValueBytes + int64(len(v.Text()))
	}
	c.Spend(bytes * int64(bits.Len(uint(len(items)))))
	slices.SortStableFunc(items, func(a, b T) int { return Compare(value(a), value(b)) })
	return nil
}

// Comparable reports whether two values are of one type, or are both numbers.
func Comparable(a, b tuple.Value) bool {
	return a.Type() == b.Type() || bc.Numbers.Has(bc.Kind(a.Type())) && bc.Numbers.Has(bc.Kind(b.Type()))
}

// Compare orders two values that are [Comparable]. An int beside a real is promoted, and NaN comes first.
func Compare(a, b tuple.Value) int {
	switch {
	case a.Type() == tuple.Real || b.Type() == tuple.Real:
		return cmp.Compare(asReal(a), asReal(b))
	case a.Type() == tuple.Int:
		return cmp.Compare(a.Int(), b.Int())
	case a.Type() == tuple.String:
		return strings.Compare(a.Text(), b.Text())
	default:
		return cmp.Compare(a.Bits(), b.Bits())
	}
}

// Equal is GAPL's == for two values of any types. NaN equals nothing.
func Equal(a, b tuple.Value) bool {
	if a.Type() == tuple.Real || b.Type() == tuple.Real {
		return Comparable(a, b) && asReal(a) == asReal(b)
	}
	return a == b
}

func asReal(number tuple.Value) float64 {
	if number.Type() == tuple.Int {
		return float64(number.Int())
	}
	return number.Real()
}

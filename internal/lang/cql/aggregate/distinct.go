package aggregate

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// Distinct returns the aggregate that gives each value to inner only once.
func Distinct(inner Bound) (Bound, error) {
	if len(inner.Params) != 1 || inner.Ordered || inner.SeesNulls {
		return inner, errors.New("does not take DISTINCT")
	}
	bound, t := inner, inner.Params[0]
	bound.Exact, bound.IgnoresRepeats = true, true
	bound.New = func() States {
		if t == tuple.String {
			return &valueSets[string]{
				inner: inner.New(), key: tuple.Value.Text, value: tuple.StringValue,
				own: strings.Clone, size: func(key string) int { return len(key) },
			}
		}
		return &valueSets[uint64]{
			inner: inner.New(), typ: t, key: distinctBits, value: func(bits uint64) tuple.Value { return tuple.BitsValue(t, bits) },
			own: func(bits uint64) uint64 { return bits }, size: func(uint64) int { return 0 },
		}
	}
	return bound, nil
}

// distinctBits returns a value's bits, with +0 and -0 made equal, and all NaNs made equal.
func distinctBits(v tuple.Value) uint64 {
	switch {
	case v.Type() == tuple.Real && math.IsNaN(v.Real()):
		return math.Float64bits(math.NaN())
	case v.Type() == tuple.Real && v.Real() == 0:
		return 0
	default:
		return v.Bits()
	}
}

// valueSets holds the distinct values of each state. Each value has a count of the merged states that
// contain it, so that subtracting one state keeps the values that others still hold.
type valueSets[K string | uint64] struct {
	array[multiset[K]]
	inner   States
	bytes   int64
	typ     tuple.Type
	fetched int64 // keeps the compiler from dropping the loads that only warm the cache

	key   func(tuple.Value) K
	value func(K) tuple.Value
	own   func(K) K
	size  func(K) int
}

func (b *valueSets[K]) count(i int, key K, change int64) {
	set := &b.states[i]
	size, bytes := set.size, set.bytes()
	set.add(key, change)
	b.bytes += set.bytes() - bytes + int64((set.size-size)*b.size(key))
}

func (b *valueSets[K]) Add(i int, args []tuple.Value) error {
	if key := b.key(args[0]); !b.states[i].has(key) {
		b.count(i, b.own(key), 1)
	}
	return nil
}

// AddColumn first loads the slots of a few rows, so that the processor waits for all their misses of its cache at once.
func (b *valueSets[K]) AddColumn(cells []int32, column []uint64) {
	const together = 64
	var keys [together]K
	for ; len(cells) > 0; cells, column = cells[min(together, len(cells)):], column[min(together, len(cells)):] {
		some := cells[:min(together, len(cells))]
		for k := range some {
			keys[k] = b.key(tuple.BitsValue(b.typ, column[k]))
		}
		for k, i := range some {
			if set := &b.states[i]; len(set.slots) > 0 {
				b.fetched += set.slots[set.home(keys[k])].count
			}
		}
		for k, i := range some {
			if !b.states[i].has(keys[k]) {
				b.count(int(i), keys[k], 1)
			}
		}
	}
}

func (b *valueSets[K]) Merge(i int, from States, j int) {
	set, other := &b.states[i], &from.(*valueSets[K]).states[j]
	b.bytes -= set.bytes()
	set.reserve(other.size)
	b.bytes += set.bytes()
	b.countAll(i, other, 1)
}

func (b *valueSets[K]) Subtract(i int, from States, j int) {
	b.countAll(i, &from.(*valueSets[K]).states[j], -1)
}

func (b *valueSets[K]) countAll(i int, other *multiset[K], sign int64) {
	for _, slot := range other.slots {
		if slot.count != 0 {
			b.count(i, slot.key, sign*slot.count)
		}
	}
}

func (b *valueSets[K]) Reset(i int) {
	set := &b.states[i]
	for key := range set.keys() {
		b.bytes -= int64(b.size(key))
	}
	b.bytes -= set.bytes()
	set.reset()
	b.bytes += set.bytes()
}

func (b *valueSets[K]) Result(i int) (tuple.Value, error) {
	if _, counting := b.inner.(*counts); counting {
		return tuple.IntValue(int64(b.states[i].size)), nil
	}
	b.inner.Grow(1)
	b.inner.Reset(0)
	args := make([]tuple.Value, 1)
	// Sorting keeps the rounding of reals the same from run to run.
	for _, key := range slices.Sorted(b.states[i].keys()) {
		args[0] = b.value(key)
		if err := b.inner.Add(0, args); err != nil {
			return tuple.Value{}, err
		}
	}
	return b.inner.Result(0)
}

func (b *valueSets[K]) Bytes() int64 { return b.array.Bytes() + b.bytes }

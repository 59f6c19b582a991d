package aggregate

import (
	"errors"
	"maps"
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
	bound.New = func() States {
		if t == tuple.String {
			return &bags[string]{
				inner: inner.New(), key: tuple.Value.Text, value: tuple.StringValue,
				own: strings.Clone, size: func(key string) int { return len(key) },
			}
		}
		return &bags[uint64]{
			inner: inner.New(), key: distinctBits, value: func(bits uint64) tuple.Value { return tuple.BitsValue(t, bits) },
			own: func(bits uint64) uint64 { return bits }, size: func(uint64) int { return 0 },
		}
	}
	return bound, nil
}

// distinctBits gives the two zeros the same bits, and all the NaNs.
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

// bags keeps the values of each state. With each goes the number of merged
// states that brought it, so that subtracting one leaves what the others hold.
type bags[K string | uint64] struct {
	array[map[K]int64]
	inner States
	bytes int64

	key   func(tuple.Value) K
	value func(K) tuple.Value
	own   func(K) K
	size  func(K) int
}

// What a Go map costs, roughly.
const (
	bagBytes   = 256
	entryBytes = 40
)

func (b *bags[K]) count(i int, key K, change int64) {
	if b.states[i] == nil {
		b.states[i] = map[K]int64{}
		b.bytes += bagBytes
	}
	bag := b.states[i]
	before := len(bag)
	if n := bag[key] + change; n > 0 {
		bag[key] = n
	} else {
		delete(bag, key)
	}
	b.bytes += int64((len(bag) - before) * (entryBytes + b.size(key)))
}

func (b *bags[K]) Add(i int, args []tuple.Value) error {
	if key := b.key(args[0]); b.states[i][key] == 0 {
		b.count(i, b.own(key), 1)
	}
	return nil
}

func (b *bags[K]) Merge(i int, from States, j int) {
	for key, n := range from.(*bags[K]).states[j] {
		b.count(i, key, n)
	}
}

func (b *bags[K]) Subtract(i int, from States, j int) {
	for key, n := range from.(*bags[K]).states[j] {
		b.count(i, key, -n)
	}
}

func (b *bags[K]) Reset(i int) {
	for key := range b.states[i] {
		b.bytes -= int64(entryBytes + b.size(key))
	}
	if len(b.states[i]) == 1 {
		clear(b.states[i]) // a window of rows makes such a state for every row
	} else if b.states[i] != nil {
		b.states[i] = nil
		b.bytes -= bagBytes
	}
}

func (b *bags[K]) Result(i int) (tuple.Value, error) {
	if _, counting := b.inner.(*counts); counting {
		return tuple.IntValue(int64(len(b.states[i]))), nil
	}
	b.inner.Grow(1)
	b.inner.Reset(0)
	args := make([]tuple.Value, 1)
	// Sorting keeps the rounding of reals the same from run to run.
	for _, key := range slices.Sorted(maps.Keys(b.states[i])) {
		args[0] = b.value(key)
		if err := b.inner.Add(0, args); err != nil {
			return tuple.Value{}, err
		}
	}
	return b.inner.Result(0)
}

func (b *bags[K]) Bytes() int64 { return b.array.Bytes() + b.bytes }

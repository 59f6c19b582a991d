package aggregate

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

func bindCountMin(args []Arg) (Bound, error) {
	if len(args) != 1 && len(args) != 2 {
		return Bound{}, errors.New("takes a value and, if it is to be weighed, a weight")
	}
	if len(args) == 2 && args[1].Type != tuple.Int {
		return Bound{}, fmt.Errorf("takes an integer weight, not a %s", args[1].Type)
	}
	return Bound{
		Params: []tuple.Type{args[0].Type, tuple.Int}[:len(args)], Result: tuple.String, NeverNull: true,
		New: Summaries(func() *countMin { return new(countMin) }),
	}, nil
}

// weightIn returns the weight that a row has as its argument i, or 1 if there is no such argument.
func weightIn(args []tuple.Value, i int) (int64, error) {
	if len(args) <= i {
		return 1, nil
	}
	if args[i].Int() < 0 {
		return 0, fmt.Errorf("a weight cannot be negative, and one is %d", args[i].Int())
	}
	return args[i].Int(), nil
}

// countMin is the sketch that package function describes.
type countMin struct {
	counters [function.CountMinDepth * function.CountMinWidth]int64
	overflow bool
}

func (c *countMin) count(place int, weight int64) {
	c.overflow = c.overflow || c.counters[place] > math.MaxInt64-weight
	c.counters[place] += weight
}

func (c *countMin) Add(args []tuple.Value) error {
	weight, err := weightIn(args, 1)
	for _, place := range function.CountMinPlaces(args[0]) {
		c.count(place, weight)
	}
	return err
}

func (c *countMin) Merge(from *countMin) {
	c.overflow = c.overflow || from.overflow
	for place, weight := range &from.counters {
		c.count(place, weight)
	}
}

func (c *countMin) Result() (tuple.Value, error) {
	if c.overflow {
		return tuple.Value{}, builtin.ErrOverflow
	}
	return tuple.StringValue(function.FormatCountMin(c.counters[:])), nil
}

func (c *countMin) Bytes() int64 { return int64(unsafe.Sizeof(*c)) }

// appendState writes whether it has overflowed, and then the place and the value of each counter that is not 0.
func (c *countMin) appendState(b []byte) []byte {
	if c.overflow {
		return appendNumbers(b, 1)
	}
	b = appendNumbers(b, 0)
	for place, weight := range &c.counters {
		if weight != 0 {
			b = appendNumbers(b, uint64(place), uint64(weight))
		}
	}
	return b
}

func (c *countMin) mergeState(from *stateReader) {
	c.overflow = from.number() != 0 || c.overflow
	for from.more() {
		place, weight := from.number(), from.count()
		from.require(place < uint64(len(c.counters)))
		if !from.failed {
			c.count(int(place), weight)
		}
	}
}

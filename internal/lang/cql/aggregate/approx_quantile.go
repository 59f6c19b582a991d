package aggregate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

const (
	quantileAccuracy = 0.01 // relative to the true value
	// binRatio is the ratio of a bin's upper bound to its lower. It puts both within
	// quantileAccuracy of one point between them.
	binRatio = (1 + quantileAccuracy) / (1 - quantileAccuracy)

	minBinned = 1e-300 // a smaller magnitude counts as zero
	// binOfOne is the index of the bin that holds 1. It keeps the indexes of all positive
	// values positive, so that negative values can use their negations.
	binOfOne = 1 << 16
)

var logBinRatio = math.Log(binRatio)

func bindApproxQuantile(args []Arg) (Bound, error) {
	if len(args) != 2 {
		return Bound{}, errors.New("takes a number and a fraction, such as 0.95")
	}
	fraction, err := args[1].Constant.Convert(tuple.Real)
	q := fraction.Real()
	if inRange := 0 <= q && q <= 1; err != nil || fraction.IsNull() || !inRange {
		return Bound{}, errors.New("needs a constant from 0 to 1 as its second argument")
	}
	_, err = numberArg(args[:1])
	return Bound{
		Params: []tuple.Type{tuple.Real, tuple.Real}, Result: tuple.Real,
		New: Summaries(func() *quantile { return &quantile{fraction: q, lowest: math.Inf(1), highest: math.Inf(-1)} }),
	}, err
}

// A quantile is a DDSketch (Masson, Rim and Lee): it counts values in bins whose widths
// grow geometrically, 116 to a power of ten. It depends only on the values, not on their order.
//
// The authors' Go library is not used because it links protobuf, which takes more
// memory than a router can spare.
type quantile struct {
	fraction        float64
	bins            []bin // those in use, in order
	rows            int64
	lowest, highest float64
}

type bin struct {
	index int32
	rows  int64
}

func binIndex(x float64) int32 {
	switch {
	case x <= -minBinned:
		return -binIndex(-x)
	case x < minBinned:
		return 0
	case math.IsInf(x, 1):
		return 2 * binOfOne
	default:
		return binOfOne + int32(math.Ceil(math.Log(x)/logBinRatio))
	}
}

func binValue(index int32) float64 {
	switch {
	case index < 0:
		return -binValue(-index)
	case index == 0:
		return 0
	default:
		return math.Pow(binRatio, float64(index-binOfOne-1)) * (1 + quantileAccuracy)
	}
}

func (q *quantile) count(b bin) {
	i, found := slices.BinarySearchFunc(q.bins, b.index, func(held bin, index int32) int { return cmp.Compare(held.index, index) })
	q.rows += b.rows
	if found {
		q.bins[i].rows += b.rows
	} else {
		q.bins = slices.Insert(q.bins, i, b)
	}
}

func (q *quantile) Add(args []tuple.Value) error {
	if x := args[0].Real(); !math.IsNaN(x) {
		q.count(bin{binIndex(x), 1})
		q.lowest, q.highest = min(q.lowest, x), max(q.highest, x)
	}
	return nil
}

func (q *quantile) Merge(from *quantile) {
	for _, b := range from.bins {
		q.count(b)
	}
	q.lowest, q.highest = min(q.lowest, from.lowest), max(q.highest, from.highest)
}

func (q *quantile) Result() (tuple.Value, error) {
	rank := int64(q.fraction * float64(q.rows-1))
	switch {
	case q.rows == 0:
		return tuple.Value{}, nil
	case rank == 0:
		return tuple.RealValue(q.lowest), nil
	case rank >= q.rows-1:
		return tuple.RealValue(q.highest), nil
	}
	i := 0
	for ; rank >= q.bins[i].rows; i++ {
		rank -= q.bins[i].rows
	}
	return tuple.RealValue(min(max(binValue(q.bins[i].index), q.lowest), q.highest)), nil
}

func (q *quantile) Bytes() int64 {
	const overhead, perBin = 64, 16
	return overhead + perBin*int64(cap(q.bins))
}

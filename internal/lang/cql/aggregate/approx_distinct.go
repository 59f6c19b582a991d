package aggregate

import (
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// hllPrecision gives 2^14 registers of a byte each, and a standard error of 1.04/2^7, or 0.81%.
	hllPrecision = 14
	// maxExactHashes is how many hashes are stored exactly before switching to a
	// sketch, since most groups are much smaller than its registers.
	maxExactHashes = 1024
)

func bindApproxDistinct(args []Arg) (Bound, error) {
	t, err := onlyArg(args)
	return Bound{
		Params: []tuple.Type{t}, Result: tuple.Int, NeverNull: true, Exact: true, IgnoresRepeats: true,
		New: Summaries(func() *cardinality { return new(cardinality) }),
	}, err
}

// A cardinality estimates a count of distinct values. The result does not depend on the order of adds and merges.
type cardinality struct {
	hashes []uint64 // sorted; nil once there is a sketch
	sketch *hyperloglog.Sketch
}

func (c *cardinality) Add(args []tuple.Value) error {
	c.add(function.Fingerprint(args))
	return nil
}

func (c *cardinality) add(hash uint64) {
	if c.sketch == nil {
		i, found := slices.BinarySearch(c.hashes, hash)
		if found {
			return
		}
		if len(c.hashes) < maxExactHashes {
			c.hashes = slices.Insert(c.hashes, i, hash)
			return
		}
		c.startSketch()
	}
	c.sketch.InsertHash(hash)
}

func (c *cardinality) startSketch() {
	c.sketch, _ = hyperloglog.NewSketch(hllPrecision, false) // the precision is valid
	for _, hash := range c.hashes {
		c.sketch.InsertHash(hash)
	}
	c.hashes = nil
}

func (c *cardinality) Merge(from *cardinality) {
	for _, hash := range from.hashes {
		c.add(hash)
	}
	if from.sketch != nil {
		if c.sketch == nil {
			c.startSketch()
		}
		_ = c.sketch.Merge(from.sketch) // the precisions are equal
	}
}

func (c *cardinality) Result() (tuple.Value, error) {
	if c.sketch == nil {
		return tuple.IntValue(int64(len(c.hashes))), nil
	}
	return tuple.IntValue(max(int64(c.sketch.Estimate()), maxExactHashes+1)), nil
}

func (c *cardinality) Bytes() int64 {
	const overhead = 128
	if c.sketch != nil {
		return overhead + 1<<hllPrecision
	}
	return overhead + 8*int64(cap(c.hashes))
}

package ring

import (
	"math"
	"sort"

	"github.com/hwcache/hwcache/tuple"
)

// A View is the rows that a ring held at one moment.
type View struct {
	Blocks       []Block
	Oldest, Next uint64     // the rows' numbers run from Oldest up to Next
	Dropped      tuple.Time // the time of the row before Oldest, if there was one

	schema *tuple.Schema
	step   step
}

// Seek returns the number of the first row whose time is t or later, or Next.
func (v View) Seek(t tuple.Time) uint64 { return seek(v.Blocks, v.Next, t, Block.Time) }

// SeekAfter returns the number of the first row whose time is after t, or Next.
func (v View) SeekAfter(t tuple.Time) uint64 {
	if t == math.MaxUint64 {
		return v.Next
	}
	return v.Seek(t + 1)
}

// Resume returns where a poller should go on that last saw the time seen. If the
// clock has since stepped back from there, seen is looked for among the old times.
func (v View) Resume(seen, now tuple.Time) uint64 {
	if seen <= now || seen > v.step.from {
		return v.SeekAfter(seen)
	}
	first := v.index(v.Seek(v.step.to))
	for first < len(v.Blocks) && v.Blocks[first].ceiling < v.step.to {
		first++ // from before an earlier step
	}
	end := max(v.index(v.step.seq), first)
	return seek(v.Blocks[first:end], max(v.step.seq, v.Oldest), seen+1, Block.stamp)
}

func seek(blocks []Block, end uint64, t tuple.Time, timeOf func(Block, int) tuple.Time) uint64 {
	i := sort.Search(len(blocks), func(i int) bool { return timeOf(blocks[i], blocks[i].Len-1) >= t })
	if i == len(blocks) {
		return end
	}
	block := blocks[i]
	return block.Seq + uint64(sort.Search(block.Len, func(row int) bool { return timeOf(block, row) >= t }))
}

func (v View) index(seq uint64) int {
	return sort.Search(len(v.Blocks), func(i int) bool { return v.Blocks[i].End() > seq })
}

// Scan visits the rows numbered from up to to, a block at a time. A batch is valid during the visit.
func (v View) Scan(from, to uint64, wanted []bool, visit func(*tuple.Batch) error) error {
	scratch := tuple.NewBatch(v.schema)
	for _, block := range v.Blocks[v.index(from):] {
		first, end := max(from, block.Seq), min(to, block.End())
		if first >= end {
			break
		}
		scratch.Reset()
		if err := visit(block.Rows(int(first-block.Seq), int(end-block.Seq), wanted, scratch)); err != nil {
			return err
		}
	}
	return nil
}

package ring

import (
	"math"
	"sort"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// A View is the rows that a ring held at one moment.
type View struct {
	Blocks       []Block
	Oldest, Next uint64     // the rows' numbers run from Oldest up to Next
	Dropped      tuple.Time // the time of the row before Oldest, if there was one
	Pin          accountant.Pin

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

// Resume returns the first row that is new to a poller whose last row had the time seen. If the clock
// has since stepped back from there, it looks for seen among the times that rows had before the step.
func (v View) Resume(seen, now tuple.Time) uint64 {
	if seen <= now || seen > v.step.from {
		return v.SeekAfter(seen)
	}
	first := v.index(v.Seek(v.step.to))
	for first < len(v.Blocks) && v.Blocks[first].ceiling < v.step.to {
		first++ // This block is from before an earlier step.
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

// Run returns the rows numbered from up to to, with a chunk for each block. It shares v.Blocks.
func (v View) Run(from, to uint64) columnar.Run {
	r := &run{schema: v.schema, from: from, to: to}
	if from < to {
		r.blocks = v.Blocks[v.index(from):]
		r.blocks = r.blocks[:sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].Seq >= to })]
	}
	return r
}

type run struct {
	schema   *tuple.Schema
	blocks   []Block
	from, to uint64
}

func (r *run) Len() int { return len(r.blocks) }

func (r *run) Chunk(i int) columnar.Chunk {
	block := r.blocks[i]
	return block.chunk(int(max(r.from, block.Seq)-block.Seq), int(min(r.to, block.End())-block.Seq), r.schema)
}

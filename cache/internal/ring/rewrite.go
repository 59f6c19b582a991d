package ring

import (
	"maps"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// Rings returns the rings that are in the pool now.
func (p *Pool) Rings() []*Ring { return slices.Collect(maps.Keys(p.rings)) }

// Sealed seals the open block, and returns all the blocks, for [View.Rewritten].
func (r *Ring) Sealed() View {
	r.seal(false)
	r.openAfresh()
	r.count()
	return r.View()
}

// Rewritten returns a packed copy of one of the view's blocks, in which edit has changed some cells. It reports
// whether the copy should replace the block: if edit said that it did, or if the block was not packed, and so
// shared its text with other rows. It is slow and needs no lock. [Ring.Swap] puts the copy in the block's place.
func (v View) Rewritten(block Block, edit func(rows *tuple.Batch) bool) (Block, bool) {
	rows := tuple.NewBatch(v.schema)
	wasRaw := block.raw != nil
	block = block.Pack()
	block.packed.Unpack(0, block.Len, nil, rows)
	if !edit(rows) {
		return block, wasRaw
	}
	block.packed = columnar.Pack(rows)
	return block, true
}

// Swap puts a packed block in the place of the one with its rows, if the ring still has that.
func (r *Ring) Swap(packed Block) {
	if packed.Seq < r.Oldest() {
		return
	}
	block := &r.sealed[r.find(packed.Seq)]
	if block.packed != nil {
		r.sealedBytes -= block.size()
	}
	block.raw, block.packed = nil, packed.packed
	r.unpacked = slices.DeleteFunc(r.unpacked, func(b Block) bool { return b.Seq == packed.Seq })
	r.sealedBytes += block.size()
	r.evict()
}

// Package ring is the circular buffer under a stream: a queue of blocks that
// drops the oldest when it is over its capacity.
//
// Rows are appended to the open block, where readers see them in place. A full
// block is sealed, and then packed into narrow columns. No block's memory is
// used twice, so a reader can never see a row change: the garbage collector
// frees a dropped block when its last reader lets go.
//
// Rows are numbered from 1, and keep their numbers when older ones are dropped.
// A Ring needs a lock. The [Block] and [View] values that it returns need none.
package ring

import (
	"math"
	"slices"
	"sort"

	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// A block is sealed at either limit. Both keep it within a processor's cache.
	maxBlockRows  = strindex.MaxRows
	maxBlockBytes = 512 << 10
	// minBlocks keeps what one eviction drops to a small part of a small ring.
	minBlocks = 8
)

// A Ring holds the newest rows of a stream.
type Ring struct {
	schema   *tuple.Schema
	capacity int64

	sealed      []Block
	sealedBytes int64
	unpacked    []Block // sealed, and not yet handed out for packing

	open     *tuple.Batch
	openSeq  uint64
	lastSize int // of the block before the open one, unpacked

	dropped tuple.Time // the time of the newest row dropped
	step    step
}

// A step is the latest time that the clock went back.
type step struct {
	from, to tuple.Time
	seq      uint64 // of the first row after it
}

// New returns an empty ring that holds about capacity bytes.
func New(schema *tuple.Schema, capacity int64) *Ring {
	return &Ring{schema: schema, capacity: capacity, open: tuple.NewBatch(schema), openSeq: 1}
}

// Oldest returns the number of the oldest row held, or Next if there is none.
func (r *Ring) Oldest() uint64 {
	if len(r.sealed) > 0 {
		return r.sealed[0].Seq
	}
	return r.openSeq
}

// Next returns the number that the next row will get.
func (r *Ring) Next() uint64 { return r.openSeq + uint64(r.open.Len()) }

// Bytes returns the memory that the rows take.
func (r *Ring) Bytes() int64 { return r.sealedBytes + int64(r.open.Size()) }

// Capacity returns the limit on Bytes.
func (r *Ring) Capacity() int64 { return r.capacity }

// SetCapacity changes the capacity, and drops what no longer fits.
func (r *Ring) SetCapacity(capacity int64) {
	r.capacity = capacity
	r.evict()
}

// Added says where Append put some rows.
type Added struct {
	Block    *tuple.Batch // the open block; others may read only a slice of it
	From, To int          // the rows in Block
	BlockSeq uint64       // the number of Block's first row
	Pinned   int64        // about what a slice of Block keeps in memory
}

// Append copies as many rows of src from up to to as the open block takes, and
// at least one. src must have the ring's column types. The caller sets the rows'
// times, never going back, before its next call to the ring.
func (r *Ring) Append(src *tuple.Batch, from, to int) Added {
	limit := int(min(maxBlockBytes, r.capacity/minBlocks))
	if r.open.Len() >= maxBlockRows || r.open.Size() >= limit {
		r.seal(true)
	}
	first := r.open.Len()
	fit := (limit-r.open.Size())/(src.Size()/src.Len()) + 1
	if err := r.open.AppendRows(src, from, from+min(to-from, maxBlockRows-first, max(fit, 1))); err != nil {
		panic(err)
	}
	return Added{r.open, first, r.open.Len(), r.openSeq, int64(max(r.lastSize, r.open.Size()))}
}

func (r *Ring) seal(busy bool) {
	if r.open.Len() == 0 {
		return
	}
	block := rawBlock(r.openSeq, r.open)
	r.sealed, r.unpacked = append(r.sealed, block), append(r.unpacked, block)
	r.openSeq, r.lastSize = r.Next(), r.open.Size()
	r.open = tuple.NewBatch(r.schema)
	if busy {
		text := min(r.lastSize-block.Len*8*(1+r.schema.Len()), maxBlockBytes)
		r.open.Grow(block.Len, text+text/16)
	}
}

// Unpacked returns the blocks sealed since the last call. The caller passes each
// through [Block.Pack], outside the lock since that is slow, and then to Replace.
// Only then does a block count against the capacity.
func (r *Ring) Unpacked() []Block {
	blocks := r.unpacked
	r.unpacked = nil
	return blocks
}

// Replace puts a packed block in the place of its unpacked self.
func (r *Ring) Replace(packed Block) {
	if packed.Seq < r.Oldest() {
		return
	}
	block := &r.sealed[r.find(packed.Seq)]
	block.raw, block.packed = nil, packed.packed
	r.sealedBytes += block.packed.size()
	r.evict()
}

func (r *Ring) evict() {
	room := r.capacity - min(maxBlockBytes, r.capacity/minBlocks)
	for r.sealedBytes > room && len(r.sealed) > 0 {
		oldest := r.sealed[0]
		if oldest.packed != nil {
			r.sealedBytes -= oldest.packed.size()
		}
		r.dropped = oldest.Time(oldest.Len - 1)
		r.sealed[0] = Block{}
		r.sealed = r.sealed[1:]
	}
}

// find returns the index of the first sealed block that ends after row seq.
func (r *Ring) find(seq uint64) int {
	return sort.Search(len(r.sealed), func(i int) bool { return r.sealed[i].End() > seq })
}

// BlockAt returns the block that holds row seq, which must be in the ring.
func (r *Ring) BlockAt(seq uint64) Block {
	if seq >= r.openSeq {
		return r.openBlock()
	}
	return r.sealed[r.find(seq)]
}

func (r *Ring) openBlock() Block { return rawBlock(r.openSeq, r.open.Slice(0, r.open.Len())) }

// Rewind records that the clock stepped back. Rows after the time to now read as that time.
func (r *Ring) Rewind(from, to tuple.Time) {
	r.seal(false)
	for i := range r.sealed {
		r.sealed[i].ceiling = min(r.sealed[i].ceiling, to)
	}
	r.dropped = min(r.dropped, to)
	r.step = step{from, to, r.Next()}
}

// View returns the rows held now.
func (r *Ring) View() View {
	blocks := slices.Grow([]Block(nil), len(r.sealed)+1)
	blocks = append(blocks, r.sealed...)
	if r.open.Len() > 0 {
		blocks = append(blocks, r.openBlock())
	}
	return View{schema: r.schema, Blocks: blocks, Oldest: r.Oldest(), Next: r.Next(), Dropped: r.dropped, step: r.step}
}

func rawBlock(seq uint64, rows *tuple.Batch) Block {
	return Block{Seq: seq, Len: rows.Len(), raw: rows, ceiling: math.MaxUint64}
}

// Package ring is the circular buffer under a stream: a queue of blocks that
// drops the oldest when it is over its capacity.
//
// Rows are appended to the open block, which interns their strings, and where readers see
// them in place. A full block is sealed, and then packed into narrow columns, with dictionaries of its own.
// A reader can never see a row change: a block's memory is used again only if none but
// [Borrowers] have had it, and otherwise the garbage collector frees it when its last reader lets go.
//
// Rows are numbered from 1, and keep their numbers when older ones are dropped.
// A Ring needs a lock. The [Block] and [View] values that it returns need none.
package ring

import (
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// A block is sealed at either limit. Both keep it within a processor's cache.
	maxBlockRows  = columnar.MaxRows
	maxBlockBytes = 512 << 10
	// minBlocks keeps what one eviction drops to a small part of a small ring.
	minBlocks = 8
	// A block inherits the words of the last, and so their codes, if they take at most this part of it.
	inheritedShare = 4
)

// A Ring holds the newest rows of a stream.
type Ring struct {
	schema   *tuple.Schema
	capacity int64

	pool     *Pool        // nil if it is in none
	level    int64        // the pool's limit, which stands in for a higher capacity
	counted  int64        // its part of the pool's bytes
	beside   int64        // the memory of the rows that wait to come in
	released atomic.Int64 // counts the bytes of the blocks that it has dropped

	sealed      []Block
	sealedBytes int64
	unpacked    []Block // sealed, and not yet handed out for packing

	open     *tuple.Batch
	words    tuple.Interner // fills the open block
	openSeq  uint64
	lastSize int // the size of the block before the open one, before it was packed
	prepared int // the memory that the open block was given at once

	borrowers Borrowers
	exposed   uint64 // A block with a row before this one may be read at any time.
	retired   []retired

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
	r := &Ring{schema: schema, capacity: capacity, level: math.MaxInt64, openSeq: 1}
	r.openAfresh()
	return r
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

// SetSchema gives the ring more columns at the end, or lets some hold NULL. The rows that it holds stay as they are.
func (r *Ring) SetSchema(schema *tuple.Schema) {
	r.schema = schema
	r.seal(false)
	r.openAfresh()
}

// SetBeside charges the ring's pool for rows that wait to come in, and returns the most that its pool allows a ring.
func (r *Ring) SetBeside(bytes int64) (level int64) {
	r.beside = bytes
	r.count()
	return r.level
}

// Skip drops every row, and leaves out the next n numbers, as if their rows had been dropped too.
func (r *Ring) Skip(n uint64) {
	r.openSeq = r.Next() + n
	r.released.Add(r.sealedBytes)
	r.sealed, r.sealedBytes, r.unpacked = nil, 0, nil
	r.openAfresh()
	r.count()
}

// openAfresh replaces the open block with an empty one that inherits no text.
func (r *Ring) openAfresh() { r.open, r.prepared = r.words.Next(r.schema, 0), 0 }

// blockBytes returns the size at which a block is sealed.
func (r *Ring) blockBytes() int64 { return min(maxBlockBytes, min(r.capacity, r.level)/minBlocks) }

func (r *Ring) openBytes() int64 { return int64(max(r.open.Size(), r.prepared)) }

// count brings the pool's bytes up to date.
func (r *Ring) count() {
	if r.pool != nil {
		bytes := r.sealedBytes + r.openBytes() + int64(r.words.Bytes()) + r.beside
		r.pool.bytes, r.counted = r.pool.bytes+bytes-r.counted, bytes
	}
}

// Added says where Append put some rows.
type Added struct {
	Block    *tuple.Batch // the open block; others may read only a slice of it
	From, To int          // the rows in Block
	BlockSeq uint64       // the number of Block's first row
	Pinned   int64        // about what a slice of Block keeps in memory
}

// Append copies as many rows of src from up to to as the open block takes, and
// at least one. src must have the column types that the ring has or once had. The caller sets the rows'
// times, never going back, before its next call to the ring.
func (r *Ring) Append(src *tuple.Batch, from, to int) Added {
	r.makeRoom()
	return r.added(r.words.AppendRows(src, from, min(to, from+maxBlockRows-r.open.Len()), int(r.blockBytes())))
}

// Gather is like Append, for the rows at some places in several batches.
func (r *Ring) Gather(sources []*tuple.Batch, places []tuple.Place) Added {
	r.makeRoom()
	return r.added(r.words.Gather(sources, places[:min(len(places), maxBlockRows-r.open.Len())], int(r.blockBytes())))
}

// makeRoom seals the open block if it is full.
func (r *Ring) makeRoom() {
	if r.open.Len() >= maxBlockRows || int64(r.words.Size()) >= r.blockBytes() {
		r.seal(true)
	}
}

func (r *Ring) added(n int, err error) Added {
	if err != nil {
		panic(err) // The caller has checked the column types.
	}
	r.count()
	return Added{r.open, r.open.Len() - n, r.open.Len(), r.openSeq, int64(max(r.lastSize, r.open.Size()))}
}

// seal ends the open block. If it was full, the next is likely to fill too, and gets its memory at once.
func (r *Ring) seal(full bool) {
	if r.open.Len() == 0 {
		return
	}
	block := rawBlock(r.openSeq, r.open)
	r.sealed, r.unpacked = append(r.sealed, block), append(r.unpacked, block)
	r.openSeq, r.lastSize = r.Next(), r.open.Size()
	r.open, r.prepared = r.words.Next(r.schema, int(r.blockBytes()/inheritedShare)), 0
	if full && (r.level >= r.capacity || int64(r.lastSize) <= 2*r.blockBytes()) { // The pool may have made blocks smaller.
		r.prepared = r.lastSize
		r.reuseCells()
		text := min(r.lastSize-block.Len*8*(1+r.schema.Len()), maxBlockBytes)
		if r.open.Size() > 0 {
			text = 0 // It has inherited the words.
		}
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

// Replace puts a packed block in the place of its unpacked self, unless that has been rewritten meanwhile.
func (r *Ring) Replace(packed Block) {
	if packed.Seq < r.Oldest() {
		return
	}
	if block := r.sealed[r.find(packed.Seq)]; block.raw != nil {
		r.retire(block)
		r.Swap(packed)
	}
}

func (r *Ring) evict() {
	room := min(r.capacity, r.level-r.beside) - r.blockBytes()
	for r.sealedBytes > room && len(r.sealed) > 0 {
		oldest := r.sealed[0]
		if oldest.packed != nil {
			r.sealedBytes -= oldest.size()
			r.released.Add(oldest.size())
		}
		r.dropped = oldest.Time(oldest.Len - 1)
		r.sealed[0] = Block{}
		r.sealed = r.sealed[1:]
	}
	r.count()
}

// find returns the index of the first sealed block that ends after row seq.
func (r *Ring) find(seq uint64) int {
	return sort.Search(len(r.sealed), func(i int) bool { return r.sealed[i].End() > seq })
}

// BlockAt returns the block that holds row seq, which must be in the ring.
func (r *Ring) BlockAt(seq uint64) Block {
	if seq >= r.openSeq {
		r.Expose()
		return r.openBlock()
	}
	block := r.sealed[r.find(seq)]
	if block.raw != nil {
		r.Expose()
	}
	return block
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
	r.Expose()
	blocks := slices.Grow([]Block(nil), len(r.sealed)+1)
	blocks = append(blocks, r.sealed...)
	if r.open.Len() > 0 {
		blocks = append(blocks, r.openBlock())
	}
	v := View{schema: r.schema, Blocks: blocks, Oldest: r.Oldest(), Next: r.Next(), Dropped: r.dropped, step: r.step}
	if released := r.released.Load(); r.sealedBytes > 0 {
		v.Pin = accountant.Pin{Released: &r.released, From: released, To: released + r.sealedBytes}
	}
	return v
}

func rawBlock(seq uint64, rows *tuple.Batch) Block {
	return Block{Seq: seq, Len: rows.Len(), raw: rows, ceiling: math.MaxUint64}
}

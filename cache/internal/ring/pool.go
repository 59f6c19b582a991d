package ring

import (
	"math"
	"slices"
)

// minLevel is what a ring may hold however short memory is.
const minLevel = 4 << 10

// A Pool is rings that share memory. When that is short, the largest give way: all are held to one
// level, so a busy stream costs a quiet one none of its rows. One lock guards a pool and its rings.
type Pool struct {
	rings map[*Ring]struct{}
	bytes int64
	room  int64 // past which it overflows
	level int64 // No ring holds more, whatever its capacity.
}

// NewPool returns a pool with no rings, and no limit until [Pool.Fit].
func NewPool() *Pool {
	return &Pool{rings: map[*Ring]struct{}{}, room: math.MaxInt64, level: math.MaxInt64}
}

// Add puts a ring in the pool.
func (p *Pool) Add(r *Ring) {
	p.rings[r] = struct{}{}
	r.pool, r.level, r.counted = p, p.level, 0
	r.count()
}

// Remove takes a ring out of the pool, if it is there.
func (p *Pool) Remove(r *Ring) {
	if r.pool == p {
		delete(p.rings, r)
		p.bytes, r.pool = p.bytes-r.counted, nil
	}
}

// Bytes returns the memory that the rings take.
func (p *Pool) Bytes() int64 { return p.bytes }

// Overflows reports whether the rings have outgrown their room, so that it is time to call Fit.
func (p *Pool) Overflows() bool { return p.bytes > p.room }

// Fit drops the oldest rows of the largest rings until all fit in room, or lets them grow again if there is plenty.
func (p *Pool) Fit(room int64) {
	p.room = room
	switch {
	case p.bytes > room:
		p.setLevel(p.levelFor(room - room/16)) // With some to spare, this is not needed again at once.
		p.room = max(room, p.bytes+p.bytes/16) // Nor is it if they cannot shrink so far.
	case p.bytes < room-room/4 && p.level != math.MaxInt64:
		p.setLevel(math.MaxInt64)
	}
}

// levelFor returns the highest level at which the rings fit in room.
func (p *Pool) levelFor(room int64) int64 {
	sizes := make([]int64, 0, len(p.rings))
	for r := range p.rings {
		sizes = append(sizes, r.counted)
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / int64(len(sizes)-i); size > share {
			return max(share, minLevel)
		}
		room -= size
	}
	return math.MaxInt64
}

func (p *Pool) setLevel(level int64) {
	p.level = level
	for r := range p.rings {
		r.level = level
		if r.counted <= level {
			continue
		}
		// An open block that was begun when there was more room may be too large by itself.
		if r.openBytes() > 2*r.blockBytes() {
			r.seal(false)
			for _, block := range r.Unpacked() {
				r.Replace(block.Pack())
			}
		}
		r.evict()
	}
}

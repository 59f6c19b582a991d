package reorder

import (
	"math/bits"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

const (
	digitBits = 6
	digits    = (64 + digitBits - 1) / digitBits
	radix     = 1 << digitBits

	// A bucket of up to smallBucket stragglers is sorted as it is, and not spread over lower levels.
	smallBucket = 48
	// A bucket that is emptied keeps its memory if that is for no more than keptBucket.
	keptBucket = 512
)

// A straggler is a row of the log that is earlier than one before it.
type straggler struct {
	time       tuple.Time
	chunk, row uint32
}

// A queue gives up stragglers in order of time, and those with equal times in the order that it got them.
//
// It is a radix heap, which relies on never getting a time before one that it has given up. A straggler's level is the
// highest digit in which its time differs from the floor, and its bucket is that digit. When the floor comes to
// a bucket, that is spread over the lower levels. So a straggler is moved a few times, however many there are.
type queue struct {
	floor    tuple.Time
	buckets  *[digits][radix][]straggler // nil until the first push
	occupied [digits]uint64              // a bit for each bucket
	room     int                         // the sum of the buckets' capacities
}

func (q *queue) bytes() int64 { return int64(q.room) * int64(unsafe.Sizeof(straggler{})) }

func (q *queue) push(s straggler) {
	if q.buckets == nil {
		q.buckets = new([digits][radix][]straggler)
	}
	level := uint(bits.Len64(uint64(s.time^q.floor)|1)-1) / digitBits
	digit := s.time >> (level * digitBits) % radix
	bucket := &q.buckets[level][digit]
	before := cap(*bucket)
	*bucket = append(*bucket, s)
	q.room += cap(*bucket) - before
	q.occupied[level] |= 1 << digit
}

// firstBucket returns the earliest bucket that is not empty, and the least time that it can hold.
func (q *queue) firstBucket() (level, digit int, start tuple.Time, ok bool) {
	for level, occupied := range &q.occupied {
		if occupied != 0 {
			digit, shift := bits.TrailingZeros64(occupied), level*digitBits
			return level, digit, (q.floor>>shift&^(radix-1) | tuple.Time(digit)) << shift, true
		}
	}
	return 0, 0, never, false
}

// earliest returns a time that no straggler is before, and that is after the last one given to pop.
func (q *queue) earliest() tuple.Time {
	_, _, start, _ := q.firstBucket()
	return start
}

// pop removes the stragglers up to a time, and appends them to due in order.
func (q *queue) pop(through tuple.Time, due []straggler) []straggler {
	for {
		level, digit, start, ok := q.firstBucket()
		if !ok || start > through {
			return due
		}
		bucket := q.buckets[level][digit]
		q.buckets[level][digit] = bucket[:0]
		q.occupied[level] &^= 1 << digit
		if cap(bucket) > keptBucket {
			q.buckets[level][digit], q.room = nil, q.room-cap(bucket)
		}
		if end := start | (1<<(level*digitBits) - 1); level == 0 || end <= through && len(bucket) <= smallBucket {
			due = appendSorted(due, bucket)
			continue
		}
		q.floor = start
		for _, s := range bucket {
			q.push(s)
		}
	}
}

// appendSorted is an insertion sort, for a few stragglers or for equal ones. None is before those in due.
func appendSorted(due, more []straggler) []straggler {
	for _, s := range more {
		i := len(due)
		due = append(due, s)
		for ; i > 0 && due[i-1].time > s.time; i-- {
			due[i] = due[i-1]
		}
		due[i] = s
	}
	return due
}

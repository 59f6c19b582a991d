package continuous

import "github.com/hwcache/hwcache/internal/cql/exec"

const none = exec.None

// A list is a sequence of small numbers, threaded through [links].
type list struct{ first, last int32 }

func emptyList() list { return list{none, none} }

// links join numbers into any number of lists. A number is in at most one.
type links []struct{ previous, next int32 }

func (l *links) push(to *list, item int32) {
	if more := int(item) + 1 - len(*l); more > 0 {
		*l = append(*l, make(links, more)...)
	}
	(*l)[item].previous, (*l)[item].next = to.last, none
	if to.last == none {
		to.first = item
	} else {
		(*l)[to.last].next = item
	}
	to.last = item
}

func (l links) remove(from *list, item int32) {
	previous, next := l[item].previous, l[item].next
	if previous == none {
		from.first = next
	} else {
		l[previous].next = next
	}
	if next == none {
		from.last = previous
	} else {
		l[next].previous = previous
	}
}

func (l links) bytes() int64 { return 8 * int64(cap(l)) }

// A pool hands out small numbers, and takes back those that are no longer used.
type pool struct {
	free []int32
	size int32 // every number is less
}

func (p *pool) take() int32 {
	if last := len(p.free) - 1; last >= 0 {
		item := p.free[last]
		p.free = p.free[:last]
		return item
	}
	p.size++
	return p.size - 1
}

func (p *pool) give(item int32) { p.free = append(p.free, item) }

// A queue is first in, first out. The zero queue is empty.
type queue[T any] struct {
	ring        []T // its length is a power of two
	head, count int
}

// at returns the item that has i others before it.
func (q *queue[T]) at(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

func (q *queue[T]) push(item T) {
	if q.count == len(q.ring) {
		ring := make([]T, max(2*len(q.ring), 1))
		n := copy(ring, q.ring[q.head:])
		copy(ring[n:], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
	*q.at(q.count) = item
	q.count++
}

func (q *queue[T]) pop() (item T) {
	item, *q.at(0) = *q.at(0), item
	q.head, q.count = (q.head+1)&(len(q.ring)-1), q.count-1
	return item
}

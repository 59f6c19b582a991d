// Package lists has the containers in which operators keep track of rows, groups and cells. Each of
// those is known by a small number, so the containers hold no pointers and seldom allocate.
package lists

// None is the number that means no item.
const None = -1

// A List is a doubly linked list of small numbers, whose pointers are stored in [Links].
type List struct{ First, Last int32 }

// Empty returns a list with no items.
func Empty() List { return List{None, None} }

// Links holds the pointers of any number of lists. Each number is in at most one list.
type Links []Link

// A Link has the neighbours of one item.
type Link struct{ Previous, Next int32 }

// Push adds an item at the end of a list.
func (l *Links) Push(to *List, item int32) {
	*Reach((*[]Link)(l), item, Link{}) = Link{to.Last, None}
	if to.Last == None {
		to.First = item
	} else {
		(*l)[to.Last].Next = item
	}
	to.Last = item
}

// Remove takes an item out of the list that holds it.
func (l Links) Remove(from *List, item int32) {
	previous, next := l[item].Previous, l[item].Next
	if previous == None {
		from.First = next
	} else {
		l[previous].Next = next
	}
	if next == None {
		from.Last = previous
	} else {
		l[next].Previous = previous
	}
}

// Bytes returns the memory held.
func (l Links) Bytes() int64 { return 8 * int64(cap(l)) }

// A Pool allocates small numbers, and reuses those that are released. The zero Pool has none allocated.
type Pool struct {
	free []int32
	size int32 // every allocated number is below this
}

// Take returns a released number or else the next new one, counting from 0.
func (p *Pool) Take() int32 {
	if last := len(p.free) - 1; last >= 0 {
		item := p.free[last]
		p.free = p.free[:last]
		return item
	}
	p.size++
	return p.size - 1
}

// Release lets a number be taken again.
func (p *Pool) Release(item int32) { p.free = append(p.free, item) }

// Bytes returns the most memory that it may need, once every number is released.
func (p *Pool) Bytes() int64 { return 4 * int64(p.size) }

// A Queue is first in, first out. The zero Queue is empty.
type Queue[T any] struct {
	ring        []T // its length is a power of two
	head, count int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.count }

// Cap returns the number of items that it has memory for.
func (q *Queue[T]) Cap() int { return len(q.ring) }

// At returns the item at position i, counting from the oldest.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

// Push adds an item after the others.
func (q *Queue[T]) Push(item T) {
	if q.count == len(q.ring) {
		ring := make([]T, max(2*len(q.ring), 1))
		n := copy(ring, q.ring[q.head:])
		copy(ring[n:], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
	*q.At(q.count) = item
	q.count++
}

// Pop removes the oldest item, and returns it.
func (q *Queue[T]) Pop() (item T) {
	item, *q.At(0) = *q.At(0), item
	q.head, q.count = (q.head+1)&(len(q.ring)-1), q.count-1
	return item
}

// Reach returns the element of a slice at index i, first appending copies of fresh until there is one.
func Reach[T any](slice *[]T, i int32, fresh T) *T {
	if int(i) >= len(*slice) {
		extend(slice, int(i)+1, fresh)
	}
	return &(*slice)[i]
}

func extend[T any](slice *[]T, length int, fresh T) {
	if length > cap(*slice) { // Doubling copies a large slice far less often than append would.
		*slice = append(make([]T, 0, max(length, 2*cap(*slice))), *slice...)
	}
	for len(*slice) < length {
		*slice = append(*slice, fresh)
	}
}

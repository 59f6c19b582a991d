package lists

import (
	"math"

	"github.com/hwcache/hwcache/tuple"
)

// Never is the deadline of nothing.
const Never = tuple.Time(math.MaxUint64)

// An Agenda holds items until their deadlines. Those with one deadline leave in the order in which they came.
// Deadlines mostly come in order, and then cost constant time: only the others go into a heap. The zero Agenda is empty.
type Agenda struct {
	inOrder Queue[appointment]
	heap    []appointment
	pushes  uint32
}

type appointment struct {
	deadline tuple.Time
	item     int32
	sequence uint32
}

func (a *appointment) before(b *appointment) bool {
	return a.deadline < b.deadline || a.deadline == b.deadline && int32(a.sequence-b.sequence) < 0
}

// Push adds an item.
func (a *Agenda) Push(deadline tuple.Time, item int32) {
	a.pushes++
	next := appointment{min(deadline, Never-1), item, a.pushes}
	if n := a.inOrder.Len(); n == 0 || a.inOrder.At(n-1).deadline <= next.deadline {
		a.inOrder.Push(next)
		return
	}
	a.heap = append(a.heap, next)
	for i := len(a.heap) - 1; i > 0 && a.heap[i].before(&a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i], a.heap[(i-1)/2] = a.heap[(i-1)/2], a.heap[i]
	}
}

// Due returns the earliest deadline, or [Never].
func (a *Agenda) Due() tuple.Time {
	due := Never
	if a.inOrder.Len() > 0 {
		due = a.inOrder.At(0).deadline
	}
	if len(a.heap) > 0 {
		due = min(due, a.heap[0].deadline)
	}
	return due
}

// Pop removes the item with the earliest deadline, and returns it.
func (a *Agenda) Pop() int32 {
	if len(a.heap) == 0 || a.inOrder.Len() > 0 && a.inOrder.At(0).before(&a.heap[0]) {
		return a.inOrder.Pop().item
	}
	item, last := a.heap[0].item, len(a.heap)-1
	moved, heap := a.heap[last], a.heap[:last]
	hole := 0
	for child := 1; child < last; child = 2*hole + 1 {
		if child+1 < last && heap[child+1].before(&heap[child]) {
			child++
		}
		if moved.before(&heap[child]) {
			break
		}
		heap[hole], hole = heap[child], child
	}
	a.heap[hole], a.heap = moved, heap
	return item
}

// Hasten brings every later deadline forward to the given one.
func (a *Agenda) Hasten(latest tuple.Time) {
	var hastened Agenda
	for due := a.Due(); due != Never; due = a.Due() {
		hastened.Push(min(due, latest), a.Pop())
	}
	*a = hastened
}

// Bytes returns the memory held.
func (a *Agenda) Bytes() int64 { return 16 * int64(a.inOrder.Cap()+cap(a.heap)) }

package pattern

import (
	"container/heap"

	"github.com/hwcache/hwcache/tuple"
)

// A deadline is a time before which none of a partition's partial matches expires.
type deadline struct {
	at     tuple.Time
	number int
}

// deadlines is a heap with the earliest first. Its own push and pop spare an entry the allocation of an interface.
type deadlines []deadline

func (d *deadlines) push(entry deadline) {
	*d = append(*d, entry)
	heap.Fix(d, len(*d)-1)
}

func (d *deadlines) pop() deadline {
	first := (*d)[0]
	heap.Pop(d)
	return first
}

func (d *deadlines) Len() int           { return len(*d) }
func (d *deadlines) Less(i, j int) bool { return (*d)[i].at < (*d)[j].at }
func (d *deadlines) Swap(i, j int)      { (*d)[i], (*d)[j] = (*d)[j], (*d)[i] }
func (d *deadlines) Push(entry any)     { *d = append(*d, entry.(deadline)) }

func (d *deadlines) Pop() any {
	*d = (*d)[:len(*d)-1]
	return nil
}

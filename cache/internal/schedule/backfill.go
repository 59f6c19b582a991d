package schedule

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// A backfill is the rows from before a worker started, with one queue for each stream.
type backfill [][]Delivery

// Backfill gives a worker that has just attached the rows that one of its inputs holds. It handles
// those of all such inputs, merged by time, before any event. The caller holds the commit lock.
func (w *Worker) Backfill(input int, schema *tuple.Schema, blocks []ring.Block) {
	var queue []Delivery
	for _, block := range blocks {
		past := &Batch{Seq: block.Seq, fetch: func() *tuple.Batch { return block.Rows(0, block.Len, nil, tuple.NewBatch(schema)) }}
		queue = append(queue, Delivery{Batch: past, To: int32(block.Len), Input: int32(input)})
		w.inbox.delivered += int64(block.Len)
	}
	w.inbox.past = append(w.inbox.past, queue)
	w.wakeFor(w.d.order + 1)
}

// next removes the earliest run of rows, and reports whether there was one.
func (b *backfill) next() (Delivery, bool) {
	queues := slices.DeleteFunc(*b, func(queue []Delivery) bool { return len(queue) == 0 })
	*b = queues
	if len(queues) == 0 {
		return Delivery{}, false
	}
	headTime := func(queue []Delivery) tuple.Time { return queue[0].Rows().Time(int(queue[0].From)) }
	slices.SortStableFunc(queues, func(a, b []Delivery) int { return cmp.Compare(headTime(a), headTime(b)) })
	head := &queues[0][0]
	run := *head
	if len(queues) > 1 {
		limit := headTime(queues[1])
		run.To = int32(sort.Search(int(head.To), func(row int) bool { return head.rows.Time(row) > limit }))
	}
	head.From = run.To
	if head.Len() == 0 {
		*head = Delivery{}
		queues[0] = queues[0][1:]
	}
	return run, true
}

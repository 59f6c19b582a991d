package cache

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hwcache/hwcache/tuple"
)

// backfill puts the rows that a new worker's streams hold in its inbox, merged by time. It needs Cache.mu.
func (w *worker) backfill() {
	var queues [][]delivery
	for _, in := range w.inputs {
		if in.table.Persistent || in.table == w.cache.timer {
			continue
		}
		var queue []delivery
		for _, block := range in.table.ring.View().Blocks {
			past := &lot{seq: block.Seq, fetch: func() *tuple.Batch {
				return block.Rows(0, block.Len, nil, tuple.NewBatch(in.table.Schema))
			}}
			queue = append(queue, delivery{lot: past, to: int32(block.Len), input: in.index})
			w.delivered += int64(block.Len)
		}
		queues = append(queues, queue)
	}
	w.past = queues
	w.wakeFor(w.cache.order + 1)
}

// nextPast takes the earliest run of rows from queues of stored lots, one queue to a stream.
func nextPast(queues [][]delivery) (next delivery, rest [][]delivery) {
	queues = slices.DeleteFunc(queues, func(queue []delivery) bool { return len(queue) == 0 })
	if len(queues) == 0 {
		return delivery{}, nil
	}
	head := func(queue []delivery) tuple.Time { return queue[0].batch().Time(int(queue[0].from)) }
	slices.SortStableFunc(queues, func(a, b []delivery) int { return cmp.Compare(head(a), head(b)) })
	first := &queues[0][0]
	next = *first
	if len(queues) > 1 {
		limit := head(queues[1])
		next.to = int32(sort.Search(int(first.to), func(row int) bool { return first.rows.Time(row) > limit }))
	}
	if first.from = next.to; first.from == first.to {
		*first, queues[0] = delivery{}, queues[0][1:]
	}
	return next, queues
}

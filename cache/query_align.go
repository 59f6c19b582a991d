package cache

import (
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// An aligner merges the events of several streams by time. Under event time each stream
// has its own watermark, so the order in which they are committed is not that order.
type aligner struct {
	waiting [][]schedule.Delivery // by input
	bytes   int64
}

func newAligner(inputs int) *aligner { return &aligner{waiting: make([][]schedule.Delivery, inputs)} }

func deliveryBytes(d *schedule.Delivery) int64 {
	const overhead = 192
	rows := d.Rows()
	return overhead + int64(rows.Size()/rows.Len())*int64(d.Len())
}

func headTime(d *schedule.Delivery) tuple.Time { return d.Rows().Time(int(d.From)) }

func (a *aligner) add(d schedule.Delivery) {
	if d.Len() > 0 {
		a.waiting[d.Input] = append(a.waiting[d.Input], d)
		a.bytes += deliveryBytes(&d)
	}
}

// firstTwo returns the input whose next row is the earliest, and the next row of any other. Of
// two rows with one time, the one that was committed first is earlier. It returns -1 and nil for none.
func (a *aligner) firstTwo() (input int, second *schedule.Delivery) {
	before := func(x, y *schedule.Delivery) bool {
		return y == nil || headTime(x) < headTime(y) || headTime(x) == headTime(y) && x.Order < y.Order
	}
	input = -1
	var first *schedule.Delivery
	for i, queue := range a.waiting {
		switch {
		case len(queue) == 0:
		case before(&queue[0], first):
			input, first, second = i, &queue[0], first
		case before(&queue[0], second):
			second = &queue[0]
		}
	}
	return input, second
}

// earliest returns the time of the first row that waits, if one does.
func (a *aligner) earliest() (tuple.Time, bool) {
	input, _ := a.firstTwo()
	if input < 0 {
		return 0, false
	}
	return headTime(&a.waiting[input][0]), true
}

// next removes the earliest run of rows up to a time, and reports whether there was one.
func (a *aligner) next(through tuple.Time) (schedule.Delivery, bool) {
	input, second := a.firstTwo()
	if input < 0 || headTime(&a.waiting[input][0]) > through {
		return schedule.Delivery{}, false
	}
	head := &a.waiting[input][0]
	end := through.Add(1)
	if second != nil {
		end = min(end, max(headTime(second), headTime(head).Add(1)))
	}
	run := *head
	run.To = int32(columnar.FirstAt(head.Rows(), int(head.From)+1, int(head.To), end))
	a.bytes -= deliveryBytes(head)
	if head.From = run.To; head.Len() > 0 {
		a.bytes += deliveryBytes(head)
	} else {
		*head, a.waiting[input] = schedule.Delivery{}, a.waiting[input][1:]
	}
	return run, true
}

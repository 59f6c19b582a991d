package schedule

import (
	"context"
	"slices"
)

// A handover is the state of a worker that is being replaced. The commit lock guards it.
//
// The worker handles its share, which is every event up to one moment, and its successor handles
// every later event. It stays subscribed until the successor has started, so that it can carry on if that fails.
type handover struct {
	successor *Worker // nil if there is no handover
	lastOrder uint64  // the order of the last event in the share
}

// BeginHandover ends the worker's share with the latest event. The caller holds the commit
// lock until it has attached the successor, so that each event goes to exactly one of them.
func (w *Worker) BeginHandover(successor *Worker) {
	for _, in := range w.inputs {
		in.topic.held.release()
	}
	if w.windows != nil {
		w.windows.takeWatermark() // This is its last, since a later window would lack the successor's rows.
	}
	w.handover = handover{successor, w.d.order}
}

// FinishShare waits until the worker has handled its share. The caller holds the control lock.
func (w *Worker) FinishShare(ctx context.Context) error { return w.d.runner.awaitShare(ctx, w) }

// EndHandover lets the worker go on to the later events, unless it has been stopped.
func (w *Worker) EndHandover() {
	w.d.env.Mu.Lock()
	defer w.d.env.Mu.Unlock()
	w.handover = handover{}
	w.signal()
}

// share returns how many of the waiting deliveries belong to the share.
func (w *Worker) share() int {
	if i := slices.IndexFunc(w.inbox.waiting, func(d Delivery) bool { return d.Order > w.handover.lastOrder }); i >= 0 {
		return i
	}
	return len(w.inbox.waiting)
}

func (w *Worker) hasShare() bool { return w.inbox.past != nil || w.share() > 0 }

// takeShare takes a turn that holds only the share, and leaves the later deliveries in the inbox.
func (w *Worker) takeShare() (turn, bool) {
	if !w.hasShare() {
		w.d.progress.Fire() // The share may have been overwritten while FinishShare waited for it.
		return turn{}, false
	}
	box, n := &w.inbox, w.share()
	later := slices.Clone(box.waiting[n:])
	clear(box.waiting[n:])
	box.waiting = box.waiting[:n]
	t := w.emptyInbox()
	for _, d := range later {
		w.enqueue(d, false)
	}
	return t, true
}

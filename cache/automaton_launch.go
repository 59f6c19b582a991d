package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A handover is the state of an automaton that is being replaced. Cache.mu guards it.
//
// It handles every event up to one moment, and its successor every event after. It stays
// subscribed until the successor has started, so that it can carry on if that fails.
type handover struct {
	successor *worker // nil if there is no handover
	lastOrder uint64  // of the last event that is not the successor's
}

// launch starts a new automaton, in the place of a saved one if it has that one's name. It needs c.control.
func (c *Cache) launch(ctx context.Context, a *automaton, spec AutomatonSpec) (err error) {
	old, err := c.predecessor(ctx, spec)
	if err != nil {
		return err
	}
	if old != nil {
		defer old.endHandover()
	}
	if err = a.join(spec, old); err != nil {
		return err
	}
	if old != nil {
		err = old.finishShare(ctx)
	}
	if err == nil {
		err = a.contain(a.initialize)
	}
	if err == nil && spec.Save && !spec.Provided {
		err = c.saveAutomaton(spec)
	}
	if err != nil {
		a.abandon(err)
		return err
	}
	if old != nil {
		old.stop(errStopped)
	}
	c.mu.Lock()
	if spec.Save || !c.failedOnDisk(automatonKind, a.name) {
		c.forgetFailure(automatonKind, a.name)
	}
	c.mu.Unlock()
	a.start()
	return nil
}

// predecessor returns the automaton that a new one is to replace, or nil.
func (c *Cache) predecessor(ctx context.Context, spec AutomatonSpec) (*worker, error) {
	switch old := c.findWorker(automatonKind, spec.Name); {
	case old == nil:
		return nil, nil
	case old.life.Err() != nil:
		return nil, old.stopWithin(ctx, errStopped)
	case !old.saved || !spec.Save:
		return nil, fmt.Errorf("there is an automaton named %s already", spec.Name)
	default:
		return old, nil
	}
}

// join subscribes the automaton, and at the same moment begins the handover from old, which may be nil.
func (a *automaton) join(spec AutomatonSpec, old *worker) error {
	c := a.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if old != nil {
		for _, in := range old.inputs {
			in.table.subscribers.release()
		}
		old.handover = handover{a.worker, c.order}
	}
	if err := a.attach(); err != nil {
		return err
	}
	if spec.FromOldest {
		a.backfill()
	}
	if spec.OnSend != nil {
		return nil
	}
	if old != nil && old.sends != nil && !old.detached {
		a.sends = old.sends // so that watchers miss nothing
	} else {
		a.sends = c.newTable(tuple.Table{Name: a.name, Schema: sendSchema}, sendRingBytes)
	}
	a.sender.deliver = c.keepSends(a.sends)
	return nil
}

// share returns how many of the deliveries that wait are not its successor's. It needs Cache.mu.
func (w *worker) share() int {
	if i := slices.IndexFunc(w.waiting, func(d delivery) bool { return d.order > w.lastOrder }); i >= 0 {
		return i
	}
	return len(w.waiting)
}

// takeShare is take during a handover. It needs Cache.mu.
func (w *worker) takeShare() (turn, bool) {
	n := w.share()
	if n == 0 && w.past == nil {
		broadcast(&w.cache.progress) // its share may have been overwritten
		return turn{}, false
	}
	later := slices.Clone(w.waiting[n:])
	clear(w.waiting[n:])
	w.waiting = w.waiting[:n]
	t := w.takeAll()
	for _, d := range later {
		w.enqueue(d, false)
	}
	return t, true
}

// finishShare waits until the worker has handled every event that is not its successor's.
func (w *worker) finishShare(ctx context.Context) error {
	c := w.cache
	if c.options.Replay {
		if w.catchUp(); w.life.Err() != nil {
			w.retire()
		}
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.await(ctx, func() bool { return w.handling == 0 && w.past == nil && w.share() == 0 })
}

// endHandover lets the worker carry on, unless it has been stopped.
func (w *worker) endHandover() {
	w.cache.mu.Lock()
	defer w.cache.mu.Unlock()
	w.handover = handover{}
	w.signal()
}

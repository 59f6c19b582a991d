package cache

import (
	"fmt"

	"github.com/hwcache/hwcache/tuple"
)

// launch starts a new automaton, in the place of a saved one if it has that one's name. It needs c.control.
func (c *Cache) launch(a *automaton, spec AutomatonSpec) error {
	old := c.findWorker(automatonKind, spec.Name)
	if old != nil && old.life.Err() != nil {
		old.stop(errStopped)
		old = nil
	}
	if old != nil && (!old.saved || !spec.Save) {
		return fmt.Errorf("there is an automaton named %s already", spec.Name)
	}
	resume := holdStill(old)
	defer func() { resume() }()

	// The old automaton handles every event up to this moment, and the new one every event after it.
	c.mu.Lock()
	err := a.attach()
	last, unfinished := turn{}, false
	if err == nil {
		a.prepare(spec, old)
		if old != nil {
			for _, in := range old.inputs {
				in.table.subscribers.release()
			}
			last, unfinished = old.take()
		}
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	if unfinished {
		old.play(last)
	}

	a.hurried.Store(true) // the old one may be what lags
	if err = a.contain(a.initialize); err == nil && spec.Save && !spec.Provided {
		err = c.saveAutomaton(spec)
	}
	a.hurried.Store(false)
	if err != nil {
		a.worker.end(stopReason{err})
		a.detach()
		return err
	}
	if old != nil {
		old.end(stopReason{errStopped})
		resume()
		resume = func() {}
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

// holdStill stops an automaton between two turns, until resume is called. w may be nil.
func holdStill(w *worker) (resume func()) {
	if w == nil {
		return func() {}
	}
	w.turn.Lock()
	a, _ := w.task.(*automaton)
	if a == nil {
		return w.turn.Unlock // it has just failed
	}
	a.hurried.Store(true)
	return func() {
		a.hurried.Store(false)
		w.turn.Unlock()
	}
}

// prepare gives a newly attached automaton its past rows and the ring for its sends. It needs Cache.mu.
func (a *automaton) prepare(spec AutomatonSpec, old *worker) {
	if spec.FromOldest {
		a.backfill()
	}
	if spec.OnSend != nil {
		return
	}
	if old != nil && old.sends != nil {
		a.worker.sends = old.sends // so that watchers miss nothing
	} else {
		a.worker.sends = a.cache.newTable(tuple.Table{Name: a.name, Schema: sendSchema}, sendRingBytes)
	}
	a.sender.deliver = a.cache.keepSends(a.worker.sends)
}

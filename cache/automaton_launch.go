package cache

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// launch starts a new automaton. If a saved one has its name, the new one takes over between two
// events, and the old one carries on if that fails. The caller holds the control lock.
func (c *Cache) launch(ctx context.Context, a *automaton, spec AutomatonSpec) error {
	old, err := c.findPredecessor(ctx, spec)
	if err != nil {
		return err
	}
	if err := c.attachAutomaton(a, spec, old); err != nil {
		return err
	}
	if old != nil {
		defer old.worker.EndHandover()
		err = old.worker.FinishShare(ctx)
	}
	if err == nil {
		err = a.worker.Protect(a.restoreVariables)
	}
	if err == nil {
		err = a.worker.Protect(a.initialize)
	}
	if err == nil && spec.Save && !spec.Provided {
		err = c.storage.defineAutomaton(spec, a.knows)
	}
	if err != nil {
		a.worker.Abandon(err)
		return err
	}
	if old != nil {
		old.worker.Stop(schedule.ErrStopped)
	}
	if spec.Save {
		a.takeOverVariables()
	}
	c.mu.Lock()
	// A saved automaton that has failed is still on disk, and stays listed until another saved one replaces it.
	if spec.Save || !c.automata.hasSavedFailure(a.name) {
		c.automata.forgetFailure(a.name)
	}
	c.mu.Unlock()
	a.worker.Start()
	return nil
}

// findPredecessor returns the automaton that a new one is to replace, or nil.
func (c *Cache) findPredecessor(ctx context.Context, spec AutomatonSpec) (*program, error) {
	switch old := c.automata.find(spec.Name); {
	case old == nil:
		return nil, nil
	case old.stopping():
		return nil, old.worker.StopWithin(ctx, schedule.ErrStopped)
	case !old.saved || !spec.Save:
		return nil, fmt.Errorf("there is an automaton named %s already", spec.Name)
	default:
		return old, nil
	}
}

// attachAutomaton subscribes an automaton, and at the same moment begins the handover from old, unless that is nil.
func (c *Cache) attachAutomaton(a *automaton, spec AutomatonSpec, old *program) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old != nil {
		if f := c.flushRequest.Load(); f.heededBy(old) {
			f.commit()
		}
		old.worker.BeginHandover(a.worker)
	} else if err := c.checkProgramLimit(); err != nil {
		return err
	}
	a.attach(a.inputs)
	for i, t := range a.inputs {
		if spec.FromOldest && !t.Persistent && t != c.timer {
			a.worker.Backfill(i, t.Schema(), t.ring.View().Blocks)
		}
	}
	if spec.OnSend != nil {
		return nil
	}
	if old != nil && old.sends != nil && !old.sends.dropped() {
		a.sends = old.sends // Its subscriptions miss nothing this way.
	} else {
		a.sends = c.newTable(tuple.Table{Name: a.name, Schema: sendSchema}, sendRingBytes)
	}
	a.sendq.deliver = keepSendsIn(a.sends)
	return nil
}

package cache

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/prompt"
	"github.com/hwcache/hwcache/tuple"
)

// An AutomatonSpec is an automaton to register.
type AutomatonSpec struct {
	Name   string // must be unique; if it is empty, the cache makes one up
	File   string // what errors call the source; Name with ".gapl" if it is empty
	Source string // GAPL

	// Save makes the automaton part of the cache. It comes back after a restart,
	// skips an event that makes it fault, and takes over from a saved automaton of
	// the same name between two events.
	Save bool

	// Provided is like Save, for an automaton that the embedding program registers at
	// each start. It is not stored, and a saved automaton of its name runs in its place.
	Provided bool

	// FromOldest starts it with the rows that its streams still hold, in order of time.
	FromOldest bool

	// OnSend gets the automaton's sends, in order; the slice and its values are
	// valid only during the call. An error stops the automaton. If OnSend is nil,
	// sends are kept in a ring, which [Cache.Subscribe] reads.
	//
	// The automaton waits for OnSend and OnFault, and writers for it; a panic in one
	// stops it. They may select, and write to tables whose rows do not come back to
	// it, except under Replay. They must not do what may wait for the automaton: create,
	// alter, drop, register, unregister, stop, drain or close.
	OnSend func([]Send) error

	// OnFault is told of each fault after initialization.
	OnFault func(error)
}

// An Automaton is a registered automaton.
type Automaton struct{ worker *worker }

// Name returns the name that [Cache.Unregister] and [Cache.Status] know it by.
func (a *Automaton) Name() string { return a.worker.name }

// Stop ends the automaton for this run of the cache: a saved one stays on disk. Unlike
// [Cache.Unregister], it cannot stop another that has since taken its name.
func (a *Automaton) Stop() { a.worker.dismiss() }

// Done returns a channel that is closed once the automaton has stopped.
func (a *Automaton) Done() <-chan struct{} { return a.worker.done }

// Err returns what stopped the automaton: nil if it runs, or was unregistered or replaced.
func (a *Automaton) Err() error { return a.worker.err() }

// Register compiles an automaton and runs its initialization. From then on it
// handles each row that is inserted in its topics. If either step fails, Register
// returns why, and any automaton that it was to replace carries on.
func (c *Cache) Register(ctx context.Context, spec AutomatonSpec) (*Automaton, error) {
	spec.Save = spec.Save || spec.Provided
	if spec.Name != "" || spec.Save {
		if err := checkName("saved automaton", spec.Name); err != nil {
			return nil, err
		}
	}
	spec.File = cmp.Or(spec.File, cmp.Or(spec.Name, automatonKind)+".gapl")
	program, err := gapl.Compile(spec.File, spec.Source, c)
	if err != nil {
		return nil, err
	}
	var running *worker
	err = c.controlled(ctx, func() error {
		if running = c.findWorker(automatonKind, spec.Name); spec.Provided && running != nil && running.saved {
			return nil
		}
		a, err := c.newAutomaton(spec, program)
		if err != nil {
			return err
		}
		running, a.prompt = a.worker, prompt.Is(ctx)
		return c.launch(a, spec)
	})
	if err != nil {
		return nil, err
	}
	return &Automaton{running}, nil
}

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

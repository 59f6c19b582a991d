package cache

import (
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

// This file takes what a behavior writes to the outbox. It finds the table, and checks the limits.

// A targetCache remembers the tables that an automaton has published to, by how it spelled their names.
type targetCache struct {
	version  uint64 // of the catalog, when dropped tables were last forgotten
	byName   map[string]*target
	lastName string
	last     *target
}

// targetNamed finds the table that a publish names. It locks a persistent one that was made during the run.
func (a *automaton) targetNamed(name string) (*target, error) {
	cache := &a.targets
	if t := cache.last; t != nil && name == cache.lastName && !t.dropped() {
		return t, nil
	}
	t := cache.byName[name]
	if t == nil || t.dropped() {
		found, err := a.catalog.lookup(name)
		if err != nil {
			return nil, err
		}
		if found.Persistent && !slices.Contains(a.locks, found) {
			a.lockNewTables()
			if !slices.Contains(a.locks, found) {
				return nil, found.errDropped()
			}
		}
		if cache.byName == nil || len(cache.byName) >= maxTables { // One name has many spellings.
			cache.byName = map[string]*target{}
		}
		t = a.out.target(found)
		t.checkObserved()
		cache.byName[name] = t
	}
	cache.lastName, cache.last = name, t
	return t, nil
}

// forgetDroppedTargets lets the memory of dropped tables go. It is called between runs.
func (a *automaton) forgetDroppedTargets() {
	if version := a.catalog.Version(); version != a.targets.version {
		a.targets = targetCache{version: version}
		a.out.targets = slices.DeleteFunc(a.out.targets, func(t *target) bool { return t.dropped() })
	}
}

// lockNewTables locks the persistent tables that were made since the run began. They come last in the order of locking.
func (a *automaton) lockNewTables() {
	for _, t := range a.catalog.persistentTables() {
		if len(a.locks) == 0 || t.id > a.locks[len(a.locks)-1].id {
			t.rowsMu.Lock()
			a.locks = append(slices.Clip(a.locks), t)
		}
	}
}

// put writes a row of a persistent table. The row is also an event, if anything has subscribed.
func (a *automaton) put(t *target, values []tuple.Value) (err error) {
	var lineage *schedule.Lineage
	if t.makesEvents {
		if lineage, err = a.admit(t); err != nil {
			return err
		}
	}
	t.latest = a.writeTime(t)
	if err := t.rows.Put(values, t.latest); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	if t.firstPut == 0 {
		t.firstPut = t.rows.Paged().Writes
	}
	if t.makesEvents {
		return a.out.stage(t, t.latest, values, lineage)
	}
	if !a.simulated { // The run's other rows will have the same time.
		t.rows.AllowOverwrites()
	}
	return nil
}

// publish adds a row to a stream. It has its event's time, unless the commit gives it the clock's.
func (a *automaton) publish(t *target, values []tuple.Value) error {
	lineage, err := a.admit(t)
	if err != nil {
		return err
	}
	return a.out.stage(t, a.eventTime(), values, lineage)
}

// admit checks that the automaton may make one more event. In a cycle, it returns that event's lineage.
func (a *automaton) admit(t *target) (*schedule.Lineage, error) {
	a.out.endForwarding()
	if !t.linked {
		if err := a.out.link(t); err != nil {
			return nil, err
		}
	}
	if err := a.checkOutput(); err != nil || !a.out.cycle.InCycle() {
		return nil, err
	}
	lineage := a.eventLineage()
	return lineage, a.out.cycle.AddDescendant(lineage)
}

// checkOutput ends the run early when much output waits, and faults an event that makes too much.
func (a *automaton) checkOutput() error {
	if bytes := a.out.bytes + a.sendq.bytes - a.run.heldBytes; bytes > maxRunOutputBytes {
		// The run's earlier events have made no more than that, or it would have ended.
		return a.checkEventOutput(bytes - maxRunOutputBytes)
	}
	return nil
}

func (a *automaton) checkEventOutput(bytes int64) error {
	a.pause()
	if bytes > a.maxBytes {
		return machine.OverBudget{Cause: fmt.Errorf("one event has sent and published at least %d bytes, and the limit is %d", bytes, a.maxBytes)}
	}
	return nil
}

// pause ends the run after the event in hand.
func (a *automaton) pause() {
	a.run.paused = true
	a.machine.Pause()
}

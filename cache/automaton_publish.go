package cache

import (
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// This file takes what a behavior writes to the outbox: it finds the table, and checks the limits.

// targetNamed finds the table that publish names, and locks it if it is persistent and new.
func (a *automaton) targetNamed(name string) (*target, error) {
	if t := a.lastTarget; t != nil && name == a.lastName && !t.dropped.Load() {
		return t, nil
	}
	t := a.named[name]
	if t == nil || t.dropped.Load() {
		found, err := a.cache.lookup(name)
		if err != nil {
			return nil, err
		}
		if found.Persistent && !slices.Contains(a.locks, found) {
			if a.lockNewTables(); !slices.Contains(a.locks, found) {
				return nil, found.gone()
			}
		}
		if len(a.named) >= maxTables {
			clear(a.named) // a name has many spellings
		}
		t = a.out.target(found)
		t.eventful = !t.Persistent || t.observed.Load()
		a.named[name] = t
	}
	a.lastName, a.lastTarget = name, t
	return t, nil
}

// forgetDropped lets go of the targets that are gone, and of their rows. It runs between runs.
func (a *automaton) forgetDropped() {
	version := a.cache.catalogVersion.Load()
	if version == a.catalogSeen {
		return
	}
	a.catalogSeen, a.lastTarget, a.copiedTo = version, nil, nil
	clear(a.named)
	a.out.targets = slices.DeleteFunc(a.out.targets, func(t *target) bool { return t.dropped.Load() })
}

// lockNewTables locks the persistent tables made since the run began. They come last in the order.
func (a *automaton) lockNewTables() {
	for _, t := range a.cache.persistentTables() {
		if len(a.locks) == 0 || t.id > a.locks[len(a.locks)-1].id {
			t.mu.Lock()
			a.locks = append(slices.Clip(a.locks), t)
		}
	}
}

// put writes a row of a persistent table, which is an event if anything listens.
func (a *automaton) put(t *target, values []tuple.Value) (err error) {
	var origin *lineage
	if t.eventful {
		if origin, err = a.admit(t); err != nil {
			return err
		}
	}
	if a.replay {
		t.latest = max(t.latest, a.eventTime())
	} else {
		t.latest = a.runTime()
	}
	if err := t.rows.Put(values, t.latest); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	t.puts++
	if t.eventful {
		return a.append(t, t.latest, values, origin)
	}
	return nil
}

// stage adds a row to a stream.
func (a *automaton) stage(t *target, values []tuple.Value) error {
	origin, err := a.admit(t)
	if err != nil {
		return err
	}
	var at tuple.Time
	if a.replay {
		at = a.eventTime()
	}
	return a.append(t, at, values, origin)
}

func (a *automaton) append(t *target, at tuple.Time, values []tuple.Value, origin *lineage) error {
	size := t.staged.Size()
	if err := t.staged.Append(at, values...); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	a.out.added(t, origin, t.staged.Size()-size)
	return nil
}

// admit checks that the automaton may make one more event. In a circle, it returns the event's lineage.
func (a *automaton) admit(t *target) (*lineage, error) {
	if a.out.endEcho(); !t.linked {
		if err := a.out.link(t); err != nil {
			return nil, err
		}
	}
	if err := a.checkOutput(); err != nil || !a.out.circular {
		return nil, err
	}
	origin := a.eventLineage()
	return origin, a.out.descend(origin)
}

// checkOutput ends the run early when much output waits, and faults an event that makes too much.
func (a *automaton) checkOutput() error {
	if bytes := a.out.bytes + a.sender.bytes - a.heldBytes; bytes > pauseBytes {
		return a.pause(bytes)
	}
	return nil
}

// pause cannot tell what earlier events of the run made, but that was pauseBytes at most.
func (a *automaton) pause(bytes int64) error {
	a.paused = true
	a.machine.Pause()
	if limit := a.cache.options.AutomatonBytes; bytes-pauseBytes > limit {
		return fmt.Errorf("one event has sent and published at least %d bytes, and the limit is %d", bytes-pauseBytes, limit)
	}
	return nil
}

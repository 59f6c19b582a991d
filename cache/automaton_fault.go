package cache

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

// errSuspended stops a saved automaton that keeps exhausting its budget. Skipping
// those events would hold up the writers of its topics and its tables for ever.
var errSuspended = errors.New("suspended")

// overruns counts the events that have exhausted an automaton's budget, since it last behaved for a while.
type overruns struct {
	count int
	last  tuple.Time // when the latest one ended
}

// handleFault returns an error if the automaton is to stop.
func (a *automaton) handleFault(fault error) error {
	if !a.saved || a.interrupted(a.worker.Life()) != nil {
		return fault
	}
	// In a replay no writer is held up, and the result must not depend on where the replay began.
	if !a.simulated && errors.As(fault, new(machine.OverBudget)) && a.overruns.add(a.scheduler.Now()) >= maxOverruns {
		return fmt.Errorf("%w after %d events went over its budget: %w", errSuspended, maxOverruns, fault)
	}
	a.noteSkipped("automaton skipped an event", fault)
	if a.onFault != nil {
		a.onFault(fault)
	}
	return nil
}

// add counts one more, and returns the count.
func (o *overruns) add(now tuple.Time) int {
	if now > o.last.Add(overrunMemory) {
		o.count = 0
	}
	o.count, o.last = o.count+1, now
	return o.count
}

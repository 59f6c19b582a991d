package machine

import (
	"errors"
	"fmt"
	"time"
)

// A budget is the work and the time that one event may use. It is started only when the
// event has taken turnsPerCheck turns, so that a short event never reads the clock.
type budget struct {
	started  bool
	row      int   // of the event that it was started for
	lastTurn int64 // the last turn that the event may take
	began    time.Time
}

// OverBudget is the cause of a fault that has cut a runaway event short, after as much work as one may do.
type OverBudget struct{ Cause error }

func (e OverBudget) Error() string { return e.Cause.Error() }

// markRunaway makes a want of memory an [OverBudget] if it ends a long event. A short
// one has only found the program's memory full, and costs nothing to refuse again.
func (m *Machine) markRunaway(err error) error {
	if m.budget.started && m.budget.row == m.row && errors.As(err, new(outOfMemory)) {
		return OverBudget{err}
	}
	return err
}

// turn counts one turn of a loop or one call, and reports whether the event may go on without a check of its budget.
func (m *Machine) turn() bool {
	m.turns++
	return m.turns <= m.turnLimit
}

// spend counts work on a large value as turns.
func (m *Machine) spend(bytes int64) {
	if bytes >= bulkBytes {
		m.turns += bytes / bytesPerTurn
	}
}

// checkBudget faults an event that is over its budget, or else lets it go on to the next check.
func (m *Machine) checkBudget() error {
	b := &m.budget
	if !b.started || b.row != m.row {
		*b = budget{started: true, row: m.row, lastTurn: m.turnLimit - turnsPerCheck + maxTurns, began: time.Now()}
	}
	if m.turns > b.lastTurn {
		return OverBudget{fmt.Errorf("loops and calls went over the limit of %d turns for one event", maxTurns)}
	}
	if taken := time.Since(b.began); taken > maxEventTime {
		return OverBudget{fmt.Errorf("this event has taken %v, and the limit is %v", taken.Round(time.Millisecond), maxEventTime)}
	}
	m.turnLimit = min(m.turns+turnsPerCheck, b.lastTurn)
	m.warm(turnsPerCheck) // One long event is enough to be worth compiling.
	return nil
}

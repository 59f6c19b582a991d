package machine

import (
	"fmt"
	"time"
)

// A budget is what an event that has turned out to be long may still use. Short ones never look at the clock.
type budget struct {
	open     bool
	row      int   // the event
	lastTurn int64 // that is allowed
	began    time.Time
}

// turn counts one turn of a loop, and reports whether the event may go on without a review.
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

// review faults an event that is over its budget, or else lets it go on to the next review.
func (m *Machine) review() error {
	b := &m.budget
	if !b.open || b.row != m.row {
		*b = budget{open: true, row: m.row, lastTurn: m.turnLimit - turnsPerReview + maxTurns, began: time.Now()}
	}
	if m.turns > b.lastTurn {
		return fmt.Errorf("loops went over the limit of %d turns for one event", maxTurns)
	}
	if taken := time.Since(b.began); taken > maxEventTime {
		return fmt.Errorf("this event has taken %v, and the limit is %v", taken.Round(time.Millisecond), maxEventTime)
	}
	m.turnLimit = min(m.turns+turnsPerReview, b.lastTurn)
	return nil
}

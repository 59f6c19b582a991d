package machine

import "time"

const (
	// maxTurns is how often loops may go round in one event. One more is a fault.
	maxTurns = 10_000_000
	// maxEventTime stops the loops that turns measure badly: those with a huge body, or that compare huge strings.
	maxEventTime = time.Minute
	// turnsPerReview is how many turns go by between two looks at those limits.
	turnsPerReview = 8192
	// turnsPerRun is the work after which Run returns, once the event ends, so that its host can let go of locks.
	turnsPerRun = 100_000
	// An operation on bulkBytes or more counts as a turn for each bytesPerTurn,
	// or an endless loop over a large value would take hours to use its budget.
	bulkBytes    = 8 << 10
	bytesPerTurn = 1 << 10

	// maxRowBytes is the size of the largest row that a program sends or publishes, and of the longest text that it prints.
	maxRowBytes = 64 << 20
	// defaultMaxBytes is the memory cap when none is given.
	defaultMaxBytes = 64 << 20
)

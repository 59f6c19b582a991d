package machine

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/builtin"
)

const (
	// Limit in turns: The turns of loops and calls of functions in one event, where an operation on 8 KiB or more is a turn for each KiB. The
	// automaton faults.
	maxTurns = 10_000_000
	// maxEventTime stops the loops that turns measure badly: those with a huge body, or that compare huge strings.
	// Limit in time: One event, counted from its 8,192nd turn. The automaton faults.
	maxEventTime = time.Minute
	// turnsPerCheck is how many turns go by between two checks of those limits.
	turnsPerCheck = 8192
	// turnsPerRun is the work after which Run returns, once the event ends, so that its host can let go of locks.
	turnsPerRun = 100_000
	// An operation on bulkBytes or more counts as a turn for each bytesPerTurn,
	// or an endless loop over a large value would take hours to use its budget.
	bulkBytes    = builtin.BulkBytes
	bytesPerTurn = 1 << 10

	// hotWork is how many events or turns a program does before it is compiled. Interpreting them costs about as much more as compiling does.
	hotWork = 4096
	// retryWork is how many more it does before another try, if there was no memory for its code.
	retryWork = 1 << 20
	// minNativeRun is the fewest instructions for which it pays to enter machine code.
	minNativeRun = 3

	// Limit in calls: The calls that a fault's message lists, from the innermost. The rest are left out.
	maxTracedCalls = 20

	// Limit in bytes: A row that is sent or published, at 32 bytes a value plus its text, or the text of one `print`. The automaton faults.
	maxRowBytes = 64 << 20
	// defaultMaxBytes is the memory cap when none is given.
	defaultMaxBytes = 64 << 20
)

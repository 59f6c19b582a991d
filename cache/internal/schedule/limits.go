package schedule

import "time"

// Backlogs.
const (
	// Limit in bytes: Rows that wait for an automaton or a query. Its writers wait, or the stream's `ON OVERLOAD` policy sheds their rows.
	LagBytes = 4 << 20
	// Limit in bytes: Such rows from writers that cannot wait. Live capture overwrites the oldest, which are counted. An automaton in a cycle
	// faults.
	MaxBacklogBytes = 32 << 20
	// UnawaitedFactor times [Env.AutomatonBytes] of output may pile up where its writer cannot
	// wait: in a replay, or for a query that is part of a cycle.
	// Limit in times an automaton's memory: Output in one batch of a replay, or from a query in a cycle; at least 4 MiB. The automaton or
	// query that adds to it stops.
	UnawaitedFactor = 16
	// Limit in events: What one event causes in a cycle of automata. The automaton that publishes faults.
	MaxDescendants = 1_000_000
)

// A batch of more than holdAboveRows, for more than holdAboveWorkers with guards, is held.
// So are those after it, until they take maxHeldBytes or the first has waited for maxHoldTime.
const (
	holdAboveRows    = 32
	holdAboveWorkers = 32
	maxHeldBytes     = 3 << 20
	maxHoldTime      = 5 * time.Millisecond
)

// Time.
const (
	// Limit in time: How long windows wait for a populator. They close, and its rows count in the next ones.
	MaxFeedDelay = 10 * time.Second
	// Limit in time: How far a populator's row may be ahead of the clock. It takes the clock's time, and the status counts it.
	MaxFeedLead = 2 * time.Second

	// Queries evaluate every slide through a gap of up to maxLiveGap in the clock's time, or MaxDataGap in the rows'.
	maxLiveGap = time.Minute
	MaxDataGap = 24 * time.Hour

	// Limit in time: How far a `TIME` column may be ahead of the clock, besides the lateness. The row goes to `NAME_late`.
	MaxClockSkew = time.Minute
	// minSorterSleep keeps an idle stream that holds many rows from waking the ticker for each.
	minSorterSleep = 10 * time.Millisecond

	// warnInterval is the least time between two warnings that pass one [Throttle].
	warnInterval = 10 * time.Second
)

// Replay.
const (
	// maxRoundRows is how many inserted rows go in before the workers run.
	maxRoundRows = 1024
	// minParallelEvents is the least work that is worth another goroutine in a round.
	minParallelEvents = 256
)

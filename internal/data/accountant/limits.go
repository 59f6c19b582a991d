package accountant

import "time"

const (
	// Limit in bytes: The lowest `--memory`. A lower one is refused.
	MinBound = 48 << 20
	// NoBound is a bound that nothing reaches.
	NoBound = 1 << 60

	// fixedBytes is about what a busy process takes besides its data: Go's runtime, the parsers' tables, buffers and SQLite.
	fixedBytes = 24 << 20
	// foreignBytes of those, and a sixteenth of the bound, are kept from Go: for SQLite and the
	// stacks of threads, and because Go passes its limit while a collection is under way.
	foreignBytes = 8 << 20
	// ordinaryHeapBytes of the heap are expected to be in no account.
	ordinaryHeapBytes = 6 << 20
	// heapRefreshDelay is how long after a refusal the heap is measured again, at the latest.
	heapRefreshDelay = time.Second
)

// Shares of a budget, in eighths.
const (
	ringEighths  = 1 // are kept for the rings
	pinEighths   = 1 // may be pinned by queries even when nothing is free
	largeEighths = 6 // is how full it may be for a large automaton or query to grow
	kindEighths  = 5 // may go to one kind, for a large account of that kind to grow
)

const (
	// An account is small up to the budget over smallDivisor, and up to minSmallBytes in any case.
	smallDivisor  = 64
	minSmallBytes = 1 << 20
	// An account is granted a sixteenth more than it asks for, within these limits.
	minGrantStep = 4 << 10
	maxGrantStep = 1 << 20
)

// SizeFor returns the size of the budget for a bound. It is half of what is
// not fixed, because garbage is collected cheaply only if it has room to gather.
func SizeFor(bound int64) int64 { return (bound - fixedBytes) / 2 }

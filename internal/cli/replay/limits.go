package replay

import "time"

const (
	// maxHeldBytes is how much output waits for a file's order and types to be known, before the file is read through to find out.
	maxHeldBytes = 8 << 20
	// maxSortShares is how many ways the memory for sorting is divided at most, since tiny runs would sort slowly.
	maxSortShares = 16
	// sortingGCPercent keeps garbage from doubling the memory while a large file is sorted. Rows hold no pointers, so collecting is cheap.
	sortingGCPercent = 10
	// Limit in bytes: What `hwcache run` keeps of a large file in a stream that no later statement selects from. The oldest rows are dropped.
	unselectedBytes = 16 << 20

	// maxLead is how far ahead of the wall clock a row from a pipe may be, as in a stream with a TIME option.
	maxLead = time.Minute

	// A source decodes at most this many chunks ahead of the cache.
	chunksAhead = 8
	// A busy second of a capture is cut into chunks of about this size.
	chunkBytes = 1 << 20

	// maxPipeWait is how long rows from a slow pipe wait for a full batch.
	maxPipeWait = 500 * time.Millisecond
)

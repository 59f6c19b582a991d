package continuous

import "time"

const (
	// minSlide is the shortest slide. A query runs at every slide, also when nothing arrives.
	// Limit in time: The shortest slide. The query is refused.
	minSlide = time.Millisecond
	// deadlineGrain is what a deadline is rounded up to for the host, which thus wakes a query once for all the sessions
	// or joined rows that end close together. Their results still carry exact times.
	deadlineGrain = 10 * time.Millisecond
	// tidyDelay is how long a quiet query may keep rows that can have no more effect.
	tidyDelay = time.Second
	// minOverlap is how many slides a row must stay in its window before it is cheaper to add it
	// to a result and later remove it than to read it again at each slide.
	minOverlap = 4
	// rowWork is what a stored row counts as, in bytes of work. It makes sure that the query's
	// memory is reviewed while one arriving row is joined with very many.
	rowWork = 64
)

// Sharing. None of these changes a result.
const (
	// A summary is worth making only for minFamily members, minSliceRows, and minRowsPerGroup on average.
	minFamily, minSliceRows, minRowsPerGroup = 3, 256, 3
	// A slice also ends at each multiple of maxSliceRows in the stream, after maxSlicePieces batches, or past maxSliceText bytes.
	maxSliceRows, maxSlicePieces, maxSliceText = 32 << 10, 256, 4 << 20
	// A family keeps at most maxKeptSlices summaries for members that lag, in maxSharedBytes or a quarter of one query's memory.
	maxKeptSlices, maxSharedBytes = 32, 16 << 20
	// An aggregate belongs to at most maxSeats families, and a summary serves at most maxSharedBounds different bounds.
	maxSeats, maxSharedBounds = 5, 255
)

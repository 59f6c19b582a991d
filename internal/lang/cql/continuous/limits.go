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

package replay

import "time"

const (
	// farFuture is how far a row must lie beyond both its neighbours for its time to be disbelieved.
	farFuture = 24 * time.Hour

	// A source decodes at most this many chunks ahead of the cache.
	chunksAhead = 8
	// A busy second of a capture is cut into chunks of about this size.
	chunkBytes = 1 << 20

	// maxPipeWait is how long rows from a slow pipe wait for a full batch.
	maxPipeWait = 500 * time.Millisecond
)

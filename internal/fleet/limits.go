package fleet

import "time"

// The size of a fleet. Exceeding one of these is an error.
const (
	// Limit in partitions: `--partitions`. The server does not start.
	maxPartitions = 1024
	// Limit in bytes: The name of a site, a job, or a table that leaves its cache. It is refused.
	maxNameBytes = 64
	// Limit in bytes: One file of a job. It is refused.
	maxJobBytes = 16 << 20
)

// Messages.
const (
	// Limit in bytes: A message of rows, or half the broker's `max_payload` if that is less. The rows are split over several.
	messageBytes = 256 << 10
	// Limit in rows: A message that is read. It is skipped, and counted as a gap.
	maxMessageRows  = 32 << 10 // a reader skips a message with more rows; its size alone is no bound, as a row can take zero bytes
	headerBytes     = 256      // kept free for a message's headers
	exportBatchRows = 32 << 10 // an exporter takes about this many rows from its ring at a time
	exportLinger    = 200 * time.Millisecond
	readerBytes     = 4 << 20 // how far a reader prefetches, in bytes
	readerMessages  = 4096    // and in messages
	readerAhead     = 16      // messages decoded ahead of their use
	stepRows        = 4096    // An importer takes the messages that are ready in one step, up to this many rows or messages.
	// An importer names at most this many columns that its table lacks in the log.
	maxLeftOutColumns = 1000
	// A reader of more subjects than this forgets them all, and may then miss a gap.
	maxTrackedSubjects = 1 << 18
	// Limit in time: How long the broker keeps rows, unless you have made its stream yourself. The oldest are dropped.
	retention = 7 * 24 * time.Hour
)

// The connection.
const (
	firstRetryPause = 200 * time.Millisecond
	maxRetryPause   = 5 * time.Second
	pingInterval    = 20 * time.Second
	heartbeat       = 5 * time.Second // of an idle reader
	readerTimeout   = time.Minute     // the broker forgets a reader that asks for nothing for this long
	stopGrace       = 5 * time.Second // how long a stopping member has to send what is left
)

// Workers and collectors.
const (
	flushInterval      = 100 * time.Millisecond
	tickInterval       = 500 * time.Millisecond // of an idle partition's clock
	checkpointInterval = time.Second
	idleCheckpoint     = time.Minute
	backupInterval     = 5 * time.Minute
	backupChunkBytes   = 128 << 10
	strayChunkAge      = time.Hour // chunks of an interrupted upload are deleted after this long
	slowestBackup      = 64 << 10  // bytes a second; with readerTimeout, it sets the deadline for fetching a copy
	outboxBytes        = 1 << 20   // results past this size are flushed at once
	partitionRingBytes = 1 << 20   // small, since nothing reads a partition's rings
	// Limit in rows: The history that a partition replays after a restart, for state that no checkpoint holds. That state starts afresh, and a
	// gap is counted.
	maxReplayRows = 100_000_000
	// Limit in bytes: Partial results that a collector holds for a slow partition. It leaves the rest in the broker.
	maxHeldBytes = 256 << 20
	// maxSkew is how long after another partition has passed a window that a slow one is reported as holding it up.
	maxSkew = 10 * time.Second
	// After a gap longer than maxGap, slides run only until their windows are empty, as in a partition.
	maxGap = 24 * time.Hour
)

// Housekeeping.
const (
	pushInterval   = 500 * time.Millisecond
	statusInterval = time.Second
	warnInterval   = 10 * time.Second
)

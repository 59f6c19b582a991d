package fleet

import "time"

// What a fleet can have. Going past one of these is an error.
const (
	maxPartitions = 1024
	maxNameBytes  = 64       // of a site, a job, or a table that leaves its cache
	maxJobBytes   = 16 << 20 // of one file
)

// Messages.
const (
	messageBytes   = 256 << 10 // rows are cut into messages of at most this, or of half what the broker takes
	maxMessageRows = 32 << 10  // more than fit in messageBytes; a reader skips a message with more, as a row may take no bytes at all
	headerBytes    = 256       // kept free for a message's headers
	lotRows        = 32 << 10  // an exporter takes about this many rows from its ring at a time
	exportLinger   = 200 * time.Millisecond
	readerBytes    = 4 << 20 // asked of the broker ahead of a reader
	readerMessages = 4096    // likewise
	readerAhead    = 16      // messages decoded ahead of their use
	// A reader of more subjects than this forgets them all, and may then miss a gap.
	maxTrackedSubjects = 1 << 18
	retention          = 7 * 24 * time.Hour
)

// The connection.
const (
	firstRetry    = 200 * time.Millisecond
	lastRetry     = 5 * time.Second
	pingInterval  = 20 * time.Second
	heartbeat     = 5 * time.Second // of an idle reader
	readerTimeout = time.Minute     // the broker forgets a reader that asks for nothing for this long
	stopGrace     = 5 * time.Second // to send what is left
)

// Workers and collectors.
const (
	flushInterval      = 100 * time.Millisecond
	tickInterval       = 500 * time.Millisecond // of an idle partition's clock
	checkpointInterval = time.Second
	idleCheckpoint     = time.Minute
	backupInterval     = 5 * time.Minute
	backupChunkBytes   = 128 << 10
	strayChunkAge      = time.Hour // what an interrupted upload left is deleted after this long
	slowestBackup      = 64 << 10  // bytes a second; fetching a copy may take this long, and readerTimeout more
	outboxBytes        = 1 << 20   // more results than this do not wait for the next flush
	partitionRingBytes = 1 << 20   // nothing reads a partition's rings
	// maxReplayRows is the longest history that a restart goes through again to rebuild what no checkpoint holds.
	maxReplayRows = 100_000_000
	// With maxHeldBytes of partial results waiting for a slow partition, a collector stops reading the others.
	maxHeldBytes = 256 << 20
	// A partition is reported as holding up a window that another passed this long ago.
	maxSkew = 10 * time.Second
	// After a longer gap, slides run only until their windows are empty, as in a partition.
	maxGap = 24 * time.Hour
)

// Housekeeping.
const (
	positionInterval = 100 * time.Millisecond
	pushInterval     = 500 * time.Millisecond
	statusInterval   = time.Second
	warnInterval     = 10 * time.Second
)

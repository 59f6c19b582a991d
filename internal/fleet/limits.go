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
	messageBytes = 256 << 10 // rows are cut into messages of at most this, or of half what the broker takes
	headerBytes  = 256       // kept free for a message's headers
	lotRows      = 32 << 10  // an exporter takes about this many rows from its ring at a time
	exportLinger = 200 * time.Millisecond
	readerBytes  = 4 << 20 // asked of the broker ahead of a reader
	readerAhead  = 16      // messages decoded ahead of their use
	retention    = 7 * 24 * time.Hour
)

// The connection.
const (
	firstRetry   = 200 * time.Millisecond
	lastRetry    = 5 * time.Second
	pingInterval = 20 * time.Second
	heartbeat    = 5 * time.Second // of an idle reader
	stopGrace    = 5 * time.Second // to send what is left
)

// Workers and collectors.
const (
	flushInterval      = 100 * time.Millisecond
	tickInterval       = 500 * time.Millisecond // of an idle partition's clock
	checkpointInterval = time.Second
	idleCheckpoint     = time.Minute
	backupInterval     = 5 * time.Minute
	outboxBytes        = 1 << 20 // more results than this do not wait for the next flush
	partitionRingBytes = 1 << 20 // nothing reads a partition's rings
	// maxReplayRows is the longest history that a restart goes through again to rebuild what no checkpoint holds.
	maxReplayRows = 100_000_000
	// With maxHeldBytes of partial results waiting for a slow partition, a collector stops reading the others.
	maxHeldBytes = 256 << 20
	// A partition that is this far behind another is reported as holding up windows.
	maxSkew = 10 * time.Second
	// After a longer gap, slides run only until their windows are empty, as in a partition.
	maxGap = 24 * time.Hour
)

// Housekeeping.
const (
	positionInterval = 5 * time.Second
	pushInterval     = 500 * time.Millisecond
	statusInterval   = time.Second
	warnInterval     = 10 * time.Second
)

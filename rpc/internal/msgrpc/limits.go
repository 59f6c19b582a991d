package msgrpc

import "time"

// Package backend has the limits that all protocols share.
const (
	// Limit in time: A client that reads nothing while its backlog is full. It is cut off.
	fullBacklogTimeout = 2 * time.Second
	// Limit in time: The time for a client that is cut off to start reading its backlog and the reason. The connection is closed.
	lingerTimeout = 5 * time.Second
	hangUpTimeout = time.Second          // how long it then has to hang up
	slowRequest   = 5 * time.Millisecond // after this long, a request is watched for a cancel

	replyBytes   = 32 << 10 // responses gathered for one write
	keptRowBytes = 1 << 20  // the largest batch that a connection keeps for reuse

	maxGatheredInserts = 512     // statements that are read before the first of them runs
	sharedTextBytes    = 4 << 10 // of one allocation for their texts
	maxYieldRows       = 16      // a client that inserts more at a time wants its response first, to keep its rows coming
)

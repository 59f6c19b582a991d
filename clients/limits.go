package clients

import "time"

const (
	defaultPatience = 5 * time.Second
	dialTimeout     = 10 * time.Second // for one attempt, with its handshake
	firstRetry      = 10 * time.Millisecond
	slowestRetry    = time.Second
	farewellTimeout = 2 * time.Second // how long closing waits for the server to confirm it

	maxUnsent      = 256 << 10 // bytes of requests that may await writing before a caller waits
	pipelineBuffer = 32 << 10  // bytes that a Pipeline gathers for one write
	pipelineStart  = 4 << 10   // or so many, if the server has nothing of it to work on

	defaultBatchRows  = 1000
	defaultBatchDelay = 10 * time.Millisecond
	maxBatchBytes     = 1 << 20 // a Batcher sends early at this size, to stay far below the limit of a frame
)

package clients

import "time"

const (
	defaultRedialTimeout = 5 * time.Second
	dialTimeout          = 10 * time.Second // for one attempt, with its handshake
	firstRetryPause      = 10 * time.Millisecond
	maxRetryPause        = time.Second
	closeTimeout         = 2 * time.Second // how long closing waits for the server to confirm it

	maxGreetingBytes = 4 << 10 // of a frame from a server that has yet to prove itself

	maxUnsent      = 256 << 10 // bytes of unwritten requests at which a caller must wait
	pipelineBuffer = 32 << 10  // bytes that a Pipeline gathers for one write
	pipelineStart  = 4 << 10   // the smaller threshold that applies while the server has none of its requests
	minPackedRows  = 256       // a batch of this many is packed, and is worth a write of its own

	defaultBatchRows  = 4000
	defaultBatchDelay = 10 * time.Millisecond
	maxBatchBytes     = 1 << 20 // a Batcher sends early at this size, to stay far below the limit of a frame
)

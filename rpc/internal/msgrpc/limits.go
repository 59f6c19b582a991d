package msgrpc

import "time"

// Package door has the limits that other doors share.
const (
	fullPatience  = 2 * time.Second       // how long a client whose backlog is full may read nothing
	lingerTimeout = 5 * time.Second       // how long a client that is cut off has to read why
	hangUpTimeout = time.Second           // how long it then has to hang up
	acceptPause   = 50 * time.Millisecond // after a failure to accept
	slowRequest   = 5 * time.Millisecond  // after this, earlier responses are sent and cancel is looked for

	replyBytes   = 32 << 10 // responses gathered for one write
	keptRowBytes = 1 << 20  // the largest batch that a connection keeps for reuse
)

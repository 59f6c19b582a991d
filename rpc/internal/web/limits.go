package web

import "time"

// Package backend has the limits that all protocols share.
const (
	// Limit in time: Sending a whole request. The connection is closed.
	requestTimeout = time.Minute
	// Limit in time: The pause between requests. The connection is closed.
	idleTimeout    = time.Minute
	keepAliveEvery = 15 * time.Second // between the comments that keep an event stream open

	// Limit in bytes: The request line and the headers, which may have 4 KiB more. The answer is 431.
	maxHeaderBytes = 64 << 10 // net/http allows 4 KiB more, so a URL of this size fits
	// Limit in sources: The topics and selects in one request for events. The answer is 414.
	maxSources = 64
	writePiece = 64 << 10 // the write deadline is renewed after this many bytes
)

package web

import "time"

// Package door has the limits that other doors share.
const (
	requestTimeout = time.Minute         // to read a whole request
	idleTimeout    = time.Minute         // between requests
	keepAliveEvery = 15 * time.Second    // between the comments that keep an event stream open
	sessionLife    = 30 * 24 * time.Hour // of a cookie

	maxHeaderBytes = 64 << 10 // net/http allows 4 KiB more, so a URL of this size fits
	maxSources     = 64       // topics and selects in one event stream
	writePiece     = 64 << 10 // a write notices progress in steps of this size
)

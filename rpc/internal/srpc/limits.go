package srpc

import "time"

// MaxMessage is the size in bytes of the largest message that is safe to send:
// the original's programs put a NUL after it in a buffer of 65,535 bytes.
// Limit in bytes: A reply; a request may have one byte more. A result loses its first rows, and says so.
const MaxMessage = 65534

const (
	// pieceSize is the size of every piece of a message but the last.
	pieceSize = 1024

	// Limit in connections: One port, callbacks included. A new one replaces one that is closed or was never used, or else gets no answer.
	maxConns = 1024

	// A packet is sent maxSends times, with waits that double from firstWait.
	maxSends  = 7
	firstWait = 40 * time.Millisecond

	// ackDelay is how long a request runs before it is acknowledged. A quicker request needs no QACK,
	// which is safer: a QACK that arrives after the reply hangs the original's caller.
	ackDelay = 20 * time.Millisecond

	// A silent connection is pinged every pingEvery, and forgotten after maxPings.
	pingEvery = time.Minute
	maxPings  = 2

	// duplicateLifetime is how long duplicates of a packet may stay in the network. A peer
	// that really is repeating a request sends its last try later than this.
	duplicateLifetime = 2 * time.Second

	// wrapAt is the call number at which a caller starts again from zero.
	wrapAt = 1_000_000_000
)

package srpc

import "time"

// MaxMessage is the size in bytes of the largest message that is safe to send:
// the original's programs put a NUL after it in a buffer of 65,535 bytes.
const MaxMessage = 65534

const (
	// pieceSize is the size of every piece of a message but the last.
	pieceSize = 1024

	// maxConns bounds an endpoint's connections. Past it a CONNECT takes the place
	// of a connection that is closed or was never used, or else gets silence.
	maxConns = 1024

	// A packet is sent maxSends times, with waits that double from firstWait.
	maxSends  = 7
	firstWait = 40 * time.Millisecond

	// ackDelay is how long a request runs before it is acknowledged. A quicker one
	// needs no QACK, and one that the network put behind the reply would wedge the caller.
	ackDelay = 20 * time.Millisecond

	// A silent connection is pinged every pingEvery, and forgotten after maxPings.
	pingEvery = time.Minute
	maxPings  = 2

	// echoTime is how long the copies of a packet are expected to roam. A peer
	// that really means to repeat itself sends its last try later than this.
	echoTime = 2 * time.Second

	// wrapAt is the call number at which a caller starts again from zero.
	wrapAt = 1_000_000_000
)

package names

import "time"

const (
	// A TCP direction or QUIC handshake is forgotten after idleTime, and the one
	// idle for longest when there are too many or they hold too much.
	idleTime          = 5 * time.Minute
	maxStreams        = 16384
	maxStreamBytes    = 8 << 20
	maxHandshakes     = 2048
	maxHandshakeBytes = 4 << 20

	// holeWait is how long a lost segment has to come again: several retransmissions.
	holeWait = 10 * time.Second

	// maxDistance is beyond any real TCP window. A segment that far off belongs to a new connection.
	maxDistance = 64 << 20

	// maxHelloBytes bounds a ClientHello. One with post-quantum keys takes about 2 KiB.
	maxHelloBytes = 64 << 10

	// maxCryptoPieces bounds the pieces of a QUIC hello that wait for an earlier one. One packet can
	// hold thousands, and each would cost time for all before it. Browsers scatter a few dozen.
	maxCryptoPieces = 256

	// maxLineBytes is how much of an HTTP line is kept; servers refuse at 8 to 16 KiB. A longer URI is cut.
	maxLineBytes = 32 << 10

	// maxMethodBytes is more than the longest registered HTTP method has.
	maxMethodBytes = 20

	// maxHostBytes is where a host is cut. A name in DNS has at most 253.
	maxHostBytes = 1024
)

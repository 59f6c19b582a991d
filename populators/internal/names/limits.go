package names

import "time"

const (
	// A TCP direction or QUIC handshake is forgotten after idleTime, and the one
	// idle for longest when there are too many or they hold too much.
	// Limit in time: An idle direction of a TCP connection, or an idle QUIC handshake. It is forgotten.
	idleTime = 5 * time.Minute
	// Limit in directions: The TCP directions that are read for names. The longest idle is forgotten.
	maxStreams = 16384
	// Limit in bytes: What those hold. The longest idle is forgotten.
	maxStreamBytes = 8 << 20
	// Limit in handshakes: The QUIC handshakes that are read for names. The longest idle is forgotten.
	maxHandshakes = 2048
	// Limit in bytes: What those hold. The longest idle is forgotten.
	maxHandshakeBytes = 4 << 20

	// holeWait is how long a lost segment has to come again: several retransmissions.
	// Limit in time: The wait for a lost TCP segment. Reading goes on at the next message.
	holeWait = 10 * time.Second

	// maxDistance is beyond any real TCP window. A segment that far off belongs to a new connection.
	maxDistance = 64 << 20

	// maxHelloBytes bounds a ClientHello. One with post-quantum keys takes about 2 KiB.
	// Limit in bytes: A TLS hello. It is not read.
	maxHelloBytes = 64 << 10

	// maxCryptoPieces bounds the pieces of a QUIC hello that wait for an earlier one. One packet can
	// hold thousands, and each would cost time for all before it. Browsers scatter a few dozen.
	// Limit in pieces: The pieces of a QUIC hello that wait for an earlier one. The hello is not read.
	maxCryptoPieces = 256

	// maxLineBytes is how much of an HTTP line is kept; servers refuse at 8 to 16 KiB. A longer URI is cut.
	// Limit in bytes: An HTTP request line. It is cut short.
	maxLineBytes = 32 << 10

	// maxMethodBytes is more than the longest registered HTTP method has.
	maxMethodBytes = 20

	// maxHostBytes is where a host is cut. A name in DNS has at most 253.
	// Limit in bytes: A host name. It is cut short.
	maxHostBytes = 1024
)

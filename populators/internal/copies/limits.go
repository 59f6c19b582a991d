package copies

import "time"

const (
	// window is the longest time between two copies of a packet, which may wait in a queue between them.
	window = 500 * time.Millisecond

	// guessWindow takes its place where a capture cannot tell two interfaces apart. It is time
	// enough for the kernel to pass a packet from a port to its bridge, and too short for a retransmission.
	guessWindow = 50 * time.Microsecond

	// Limit in packets: Packets that wait for their copies on other interfaces. The oldest stops waiting, with a warning if it has had under
	// 50 ms.
	maxHeldPackets = 1 << 16
	// Limit in bytes: The size of those packets. The oldest stops waiting likewise.
	maxHeldBytes = 32 << 20

	// shortHold is how long a packet must have been held for passing it on early to be harmless.
	shortHold = window / 10

	// maxCandidates bounds the held packets with the same fingerprint that a new one is compared with.
	maxCandidates = 1024

	// maxPlaces bounds the places that are remembered to have shown one packet.
	maxPlaces = 6
)

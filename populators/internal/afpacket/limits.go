package afpacket

import "time"

const (
	// A ring takes 8 MiB of kernel memory, or 2 MiB beside an accumulator. At a low rate each
	// block is handed over after Latency, so the reader may stall for 1.6 seconds without loss.
	fullBlockSize  = 256 << 10
	smallBlockSize = 64 << 10
	blockCount     = 32

	// Latency is about the longest that a packet waits in a block that is not full.
	Latency = 50 * time.Millisecond

	// wholePacket is the most that is copied of a packet: the largest ordinary
	// datagram with its link header. Its length is reported in full regardless.
	wholePacket = 1<<16 + 256

	// headersOnly holds Ethernet, IP and TCP headers with all their options.
	headersOnly = 160

	// headersAndHead also holds the start of the payload, which Packets shows.
	headersAndHead = headersOnly + 64

	// MaxSums bounds the flows that the accumulator sums between two harvests, in 1 MiB of kernel
	// memory. It has two such maps. The packets of further flows go through the ring.
	// Limit in flows: What the kernel sums in one second. The packets of further flows are copied to the server, and counted there.
	MaxSums = 8192

	// followedBytes is how much of a TCP stream is copied after its SYN, and after a segment
	// that starts a request or a hello. It is the most that a hello may have.
	followedBytes = 64 << 10

	// followedBits gives the size of the table of streams that are being copied.
	followedBits = 14
)

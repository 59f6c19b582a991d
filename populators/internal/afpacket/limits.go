package afpacket

import "time"

const (
	// A ring takes 8 MiB of kernel memory. At a low rate each block is handed over
	// after Latency, so the reader may stall for 1.6 seconds without loss.
	blockSize  = 256 << 10
	blockCount = 32

	// Latency is about the longest that a packet waits in a block that is not full.
	Latency = 50 * time.Millisecond

	// wholePacket is the most that is copied of a packet: the largest ordinary
	// datagram with its link header. Its length is reported in full regardless.
	wholePacket = 1<<16 + 256

	// headersOnly holds Ethernet, IP and TCP headers with all their options.
	headersOnly = 160
)

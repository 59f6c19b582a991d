package reassembly

import "time"

const (
	// Limit in bytes: TCP segments that wait behind a lost one. Reading goes on at the next message.
	maxHeldBytes = 256 << 10

	// pieceOverhead is what a held piece costs besides its bytes. It bounds their number too.
	pieceOverhead = 64

	// Unfinished datagrams are given up after fragmentWait without a new piece,
	// and oldest first when they pass either limit.
	// Limit in time: The wait for a datagram's next fragment. The datagram is not read.
	fragmentWait = 30 * time.Second
	// Limit in datagrams: Fragmented datagrams that are unfinished. The longest idle is dropped.
	maxDatagrams = 1024
	// Limit in bytes: What those hold. The longest idle is dropped.
	maxFragmentBytes = 2 << 20

	// maxDatagramBytes is the most that IP's length field allows.
	maxDatagramBytes = 65535
)

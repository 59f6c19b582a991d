package reassembly

import "time"

const (
	// maxHeldBytes bounds what one Stream holds beyond a hole.
	maxHeldBytes = 256 << 10

	// pieceOverhead is what a held piece costs besides its bytes. It bounds their number too.
	pieceOverhead = 64

	// Unfinished datagrams are given up after fragmentWait without a new piece,
	// and oldest first when they pass either limit.
	fragmentWait     = 30 * time.Second
	maxDatagrams     = 1024
	maxFragmentBytes = 2 << 20

	// maxDatagramBytes is the most that IP's length field allows.
	maxDatagramBytes = 65535
)

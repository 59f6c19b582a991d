package wire

import "fmt"

const (
	// MaxRequest is the size in bytes of the largest frame that a server takes.
	MaxRequest = 16 << 20
	// MaxResponse is the size in bytes of the largest frame that the Go client takes.
	MaxResponse = 256 << 20
	// MaxDepth is how deep the arrays and maps of a frame may nest.
	MaxDepth = 32
	// MaxCells bounds the rows of one frame, counting a row's time as a cell: one
	// byte on the wire can become eight in memory.
	MaxCells = 4 << 20
	// MaxValues bounds the values of a row, and the parameters of a statement.
	MaxValues = 1 << 16

	// These bound a message that goes through the library, for which one nil can become a whole struct.
	maxOptionValues = 2 * MaxValues // of a client's
	maxReplyValues  = 1 << 20       // of a server's

	readBuffer = 64 << 10  // what a busy Reader asks of the kernel at a time
	idleBuffer = 4 << 10   // what a Reader starts with
	keptBuffer = 512 << 10 // a larger buffer is dropped once it is empty
	writePiece = 64 << 10  // a blocked Writer notices progress in steps of this size
)

// A LimitError reports input that is larger than allowed.
type LimitError struct {
	What          string // the unit and the thing, as in "bytes in a frame"
	Seen, Allowed int64  // Seen is a lower bound: reading stops there
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("too many %s: at least %d, and the limit is %d", e.What, e.Seen, e.Allowed)
}

package wire

import "fmt"

const (
	// MaxRequest is the size in bytes of the largest frame that a server takes.
	MaxRequest = 16 << 20
	// Limit in bytes: A frame that the Go client receives. It closes the connection.
	MaxResponse = 256 << 20
	// Limit in levels: The nesting of a MessagePack frame. The connection is closed.
	MaxDepth = 32
	// MaxCells bounds the rows of one frame, counting a row's time as a cell: one
	// byte on the wire can become eight in memory.
	// Limit in cells: The rows of one frame, counting each row's time as a cell. The request is refused.
	MaxCells = 4 << 20
	// Limit in values: A row, or the parameters of a statement. The request is refused.
	MaxValues = 1 << 16
	// MaxDictionaryBytes keeps dictionaries from standing for more text than a request could hold without them.
	// Limit in bytes: The text of a frame's rows in columns that have a dictionary, counted once for each row. The request is refused.
	MaxDictionaryBytes = MaxRequest

	// A Builder forgets the strings of a column once they pass either of these.
	maxKnownWords = 16 << 10
	maxKnownBytes = 1 << 20
	// plainBatches is for how many batches it sends a column in full, if its strings did not recur.
	plainBatches = 64

	// These bound a message that the library decodes, where one nil byte can become a whole struct.
	maxOptionValues = 2 * MaxValues // in a client's message
	maxReplyValues  = 1 << 20       // in a server's message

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

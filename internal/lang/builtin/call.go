package builtin

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Call is one place in a running program where a [Func] is called. The compiler has
// checked the arguments against the table, so reading one cannot fail.
type Call struct {
	Machine
	Args     []Arg
	Location *time.Location // the zone of the program's calendar
	// Cache keeps what the function has worked out, such as a compiled pattern, for the next
	// call from the same place. It counts as the program's memory.
	Cache interface{ Bytes() int64 }
}

// An Arg points at the place where the machine keeps an argument, so that a call copies nothing.
type Arg struct {
	Bits *uint64
	Text *string
}

// A Machine is what a [Func] may ask of the machine that calls it.
type Machine interface {
	// Spend counts work on some bytes against the event's budget.
	Spend(bytes int64)
	// Reserve charges for memory that is about to be allocated, or refuses it. It also counts the work.
	Reserve(bytes int64) error

	// TextBuffer returns an empty buffer for about size bytes, to fill and give to FinishText.
	TextBuffer(size int64) ([]byte, error)
	// FinishText turns a buffer from TextBuffer into a string.
	FinishText(buffer []byte) string

	// NullText makes the call's result the NULL string. The function returns what this does.
	NullText() (tuple.Value, error)

	// NewSequence makes the call's result a sequence, and returns its elements for the function
	// to set. The value that the function returns is then ignored.
	NewSequence(size int) ([]tuple.Value, error)
	// CopyElements is NewSequence, filled with the elements or the keys of a container argument.
	CopyElements(arg int) ([]tuple.Value, error)
	// CopySequence is CopyElements for a sequence whose elements stay in their places. A row keeps its NULLs.
	CopySequence(arg int) error
	// MapValue returns the basic value that a map argument has for one of its keys. If the map
	// holds records, field is the number of the field to return.
	MapValue(arg int, key string, field int) (tuple.Value, error)
}

// Has reports whether an optional argument was given. Arguments count from 0.
func (c *Call) Has(arg int) bool { return arg < len(c.Args) }

// Int returns an int argument.
func (c *Call) Int(arg int) int64 { return int64(*c.Args[arg].Bits) }

// Real returns a real argument.
func (c *Call) Real(arg int) float64 { return tuple.BitsValue(tuple.Real, *c.Args[arg].Bits).Real() }

// Time returns a tstamp argument.
func (c *Call) Time(arg int) tuple.Time { return tuple.Time(*c.Args[arg].Bits) }

// Text returns a string or an identifier argument. NULL is empty.
func (c *Call) Text(arg int) string { return *c.Args[arg].Text }

// IsNullText reports whether a string argument is NULL.
func (c *Call) IsNullText(arg int) bool { return *c.Args[arg].Bits == 0 }

// ScanText is Text for a function that reads the whole argument. It counts that work.
func (c *Call) ScanText(arg int) string {
	text := *c.Args[arg].Text
	if len(text) >= BulkBytes {
		c.Spend(int64(len(text)))
	}
	return text
}

// BulkBytes is the size from which work on a value counts against an event's budget.
const BulkBytes = 8 << 10

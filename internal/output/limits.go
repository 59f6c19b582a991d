package output

const (
	// bufferBytes is how much output gathers before it is written.
	bufferBytes = 64 << 10

	// A table measures this many lines, or bytes of them, before it prints any. Later lines can only widen a column.
	heldLines = 1000
	heldBytes = 1 << 20

	// maxColumnWidth is as far as a column widens. A longer cell is printed whole, and pushes the rest of its line along.
	maxColumnWidth = 100
)

package output

const (
	// bufferBytes is how much output gathers before it is written.
	bufferBytes = 64 << 10

	// A table measures this many lines, or this many bytes, before it prints any. Later lines can only widen a column.
	heldLines = 1000
	heldBytes = 1 << 20

	// maxColumnWidth is the widest that a column gets. A longer cell is printed whole, and shifts the rest of its line.
	maxColumnWidth = 100
)

package syntax

// A program over any of these is refused.
const (
	// Limit in bytes: A program's source. It is refused.
	maxBytes = 4 << 20
	// Limit in tokens: A program's source. It is refused.
	maxTokens = 250_000
	// Limit in levels: Nesting, where a bracket, an operator in a chain or an `else if` is one level, a block is two, and the program takes up
	// to four. The program is refused.
	maxDepth = 1000
)

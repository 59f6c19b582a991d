package syntax

// A program over any of these is refused.
const (
	maxBytes  = 4 << 20
	maxTokens = 250_000
	maxDepth  = 1000 // of nested statements and expressions; each operator in a chain, or "else if", is a level
)

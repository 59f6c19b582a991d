package syntax

// Each limit applies to one statement. A script may hold any number of them.
const (
	maxBytes  = 16 << 20
	maxTokens = 100_000 // ANTLR's tree takes some hundreds of bytes for each
	maxValues = 2 << 20 // in an insert of plain literals, which ANTLR does not see

	maxBrackets = 100  // open at once
	maxDepth    = 1000 // of the parse tree; each operator of a chain adds one level

	maxColumns   = 1000 // and keys to group, order or partition by
	maxNameBytes = 255  // a longer name is an error, and a longer heading is cut

	// maxRereads is how many times over a script may be read again, in search of statements among lines of nonsense.
	maxRereads = 4

	// maxContext is how many bytes before and after a statement its errors may quote.
	maxContext = 160
)

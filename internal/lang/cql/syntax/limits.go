package syntax

// Each limit applies to one statement. A script may hold any number of them.
const (
	// Limit in bytes: A statement's text. It is refused.
	maxBytes = 16 << 20
	// Limit in tokens: A statement, unless it is an insert of nothing but literals. It is refused.
	maxTokens = 100_000 // ANTLR's tree takes some hundreds of bytes for each
	// Limit in values: An insert of nothing but literals. It is refused.
	maxValues = 2 << 20 // in an insert of plain literals, which ANTLR does not see

	// Limit in brackets: Brackets that are open at once. The statement is refused.
	maxBrackets = 100
	// Limit in levels: A statement's depth, where each operator, join or `UNION` of a chain is one level and a subquery about 10. It is
	// refused.
	maxDepth = 1000

	// Limit in items: The items of a select, or the keys to group, order or partition by. The statement is refused.
	maxColumns = 1000
	// Limit in bytes: A name. The statement is refused, but a result's heading is only cut short.
	maxNameBytes = 255

	// maxRereads bounds the rescanning done to recover from invalid lines, as a multiple of the script's length.
	maxRereads = 4

	// maxContext is how many bytes before and after a statement its errors may quote.
	maxContext = 160
)

package bind

// A WITH query is planned again at each use, as are an alias and the operand of BETWEEN or CASE.
// A short text can therefore produce a huge plan, which these limits prevent.
const (
	// Limit in terms: Operands and operators, counting each use of an alias, one more for each 256 bytes of a literal, and one for each 500
	// columns that a name could mean. The query is refused.
	maxTerms = 200_000
	// Limit in selects: A query, counting each use of a `WITH` query; also the queries in one `WITH`. It is refused.
	maxSelects = 256
	// Limit in levels: The nesting of operands and selects. The query is refused.
	maxDepth = 1000
	// Limit in columns: All that a query reads and computes. It is refused.
	maxSlots = 20_000
	// Limit in tables: The tables in one `FROM`. The query is refused.
	maxJoined = 32
	// Limit in columns: A result, once each `*` is spread out. The query is refused.
	maxColumns = 2000
	// Limit in joins: The joins in a whole query. It is refused.
	maxJoins = 256
	// Limit in windows: The different windows after `OVER` in a query, and the named ones in a select. The query is refused.
	maxWindows = 256
)

const (
	bytesPerTerm   = 256      // bytes of a string literal that count as one term
	columnsPerTerm = 500      // columns searched for a name that count as one term
	maxFoldWork    = 64 << 20 // bytes of text; past this, constants are checked and evaluated at run time, which has a deadline
	checkCost      = 256      // the cost of checking a byte of a pattern, relative to copying it
)

package bind

// A WITH query is planned anew at each use, as is an alias, and the operand of BETWEEN
// or CASE. Short text can therefore mean a huge plan, which these limits stop.
const (
	maxTerms   = 200_000 // operands and operators in all expressions
	maxSelects = 256     // SELECTs, and queries in one WITH
	maxDepth   = 1000    // nested operands and SELECTs
	maxSlots   = 20_000  // columns read and computed
	maxJoined  = 32      // tables in one FROM
	maxColumns = 2000    // columns in one result
	maxJoins   = 256     // joins in all
)

const (
	bytesPerTerm   = 256      // of a string literal
	columnsPerTerm = 500      // among which a name is looked up
	maxFoldWork    = 64 << 20 // bytes of text; past it, constants are left for the run to check and to work on, as that has a deadline
	checkCost      = 256      // how much dearer a byte of a pattern is to check than to copy
)
